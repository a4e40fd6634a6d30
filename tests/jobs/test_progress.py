import io
import sys

import pytest

from jaxbias.jobs import progress
from jaxbias.jobs.manifest import Row


@pytest.fixture
def tally(monkeypatch):
    """Two minutes into four files, of which one has a duration of an hour and one turns out to last three."""
    rows = [Row("a", "{}", duration=3600.0), *(Row(name, "{}") for name in "bcd")]
    tally = progress.Tally(rows)
    tally.opened(rows[0], 3600.0)
    tally.opened(rows[1], 3 * 3600.0)
    tally.seconds = 2 * 3600.0
    monkeypatch.setattr(progress.Tally, "elapsed", 120.0)
    return tally


def test_a_log_gets_a_line_a_minute(tally, capsys):
    bar = progress.ProgressBar(tally)
    bar.update()
    bar.update()
    assert capsys.readouterr().err == "jaxbias: 2.00 of 8.00 h, 60× real time, 06:00 left\n"


def test_a_terminal_gets_a_bar(tally, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", Terminal())
    bar = progress.ProgressBar(tally)
    bar._bar.mininterval = 0
    bar.update()
    shown = sys.stderr.getvalue().rpartition("\r")[2]
    bar.close()
    assert shown.startswith(" 25%|") and shown.endswith("| 2.00 of 8.00 h, 60× real time, 06:00 left")
