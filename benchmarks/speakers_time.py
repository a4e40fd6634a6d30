"""How much longer a whole command takes with --speakers auto. It has no list, which would make that share smaller.

python -m benchmarks.speakers_time RECORDING [--speaker-model M] [--rounds N]
"""

import argparse
import functools
import subprocess
import sys

from benchmarks.timing import ratios, spread, take_turns
from jaxbias.io.hub import DEFAULT_SPEAKER_MODEL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("recording")
    parser.add_argument("--speaker-model", default=DEFAULT_SPEAKER_MODEL)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()

    def transcribe(*flags: str) -> None:
        command = [sys.executable, "-m", "jaxbias", "transcribe", args.recording, *flags]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)

    with_speakers = functools.partial(transcribe, "--speakers", "auto", "--speaker-model", args.speaker_model)
    seconds, _ = take_turns({"without": transcribe, "with speakers": with_speakers}, args.rounds)
    print(f"with speakers over without: {spread(ratios(seconds['with speakers'], seconds['without']))}")


if __name__ == "__main__":
    main()
