from pathlib import Path

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
DATA = ROOT / "tests" / "data"
TINY_MODEL = ROOT / "checkpoints" / "tiny-tdt"
