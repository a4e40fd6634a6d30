import io
import sys

import pytest

from jaxbias.jobs.inputs.manifest import Row
from jaxbias.jobs.pipeline import progress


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
    assert capsys.readouterr().err == "jaxbias: 2.0 of 8.0 h, 60× real time, 6.0 min left\n"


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
    assert shown.startswith(" 25%|") and shown.endswith("| 2.0 of 8.0 h, 60× real time, 6.0 min left")


def test_one_recording_advances_in_minutes(monkeypatch):
    monkeypatch.setattr(progress.Tally, "elapsed", 10.0)
    tally = progress.Tally([row := Row("a", "{}")])
    tally.opened(row, 240.0)
    assert tally.status() == "0.0 of 4.0 min, after 10 s"
    tally.seconds = 90.0
    assert tally.status() == "1.5 of 4.0 min, 9× real time, 17 s left"
