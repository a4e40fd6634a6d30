"""released/program.py runs this file by its path, in a folder from which `support` cannot be imported."""

import runpy
from pathlib import Path

speak = runpy.run_path(str(Path(__file__).parents[1] / "support" / "tones.py"))["speak"]
