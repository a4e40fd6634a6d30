"""`jaxbias review`, without a browser. tests/writers/test_rounds.py has its pages."""

import signal
from pathlib import Path

import pytest

from jaxbias import Term, load_vocabulary
from jaxbias.cli import main
from jaxbias.errors import JobError
from jaxbias.jobs.correcting import locked
from jaxbias.jobs.output.destination import Output
from jaxbias.jobs.reviewing import OpenJob
from jaxbias.review import Learner, read_review
from tests.jobs.jobs import read_rows, rerun, texts
from tests.jobs.test_corrections import review
from tests.review.reviews import ask, page_of, reviewing


def test_it_serves_only_its_own_pages_and_only_they_can_decide(project):
    decided = Path(review(project, 1, "sacc ", "Zachary")).read_bytes()
    with reviewing("out") as (process, index):
        page, (origin, token, _) = page_of(index, "calls/1.wav"), index.rsplit("/", 2)
        assert ask(f"{page}/audio", Range="bytes=8-11") == (206, b"WAVE")
        assert [ask(f"{index}{name}")[0] for name in ("1.wav.txt", "transcripts.jsonl", "x/audio")] == [404] * 3
        for address in index, page, f"{page}/audio":
            assert ask(address.replace(token, "é".encode().hex()))[0] == ask(address, Host="example.test")[0] == 403
        assert ask(f"{origin}/")[0] == ask(page.replace(token, "x"), decided, Origin=origin)[0] == 403
        assert ask(page, decided)[0] == ask(page, decided, Origin="http://example.test")[0] == 403
        assert ask(page, b"[", Origin=origin)[0] == 400
        assert (project / "out/1.wav.txt").read_text() == "sacc went home\n"
        with locked(Output.existing("out")):
            assert ask(page, decided, Origin=origin)[0] == 409
        assert ask(page, decided, Origin=origin)[0] == 200
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0 and "Traceback" not in process.stderr.read()
    assert texts(read_rows(project / "out/transcripts.jsonl"))[1] == "Zachary went home"


def test_a_rerun_can_start_once_the_files_are_merged(project):
    job, old = OpenJob(Output.existing("out")), read_review(review(project, 1, "sacc ", "Zachary"))
    job.decide(old)
    with pytest.raises(JobError, match="in use"), locked(Output.existing("out")):
        pass
    job.merge()
    assert rerun() == 0 and "in progress" in job.index()


def test_a_list_that_could_not_learn_does_so_later(project):
    job = OpenJob(Output.existing("out"), Learner(path := project / "terms.csv"))
    path.write_text('written\n"open')
    [note] = job.decide(read_review(review(project, 1, "sacc ", "Zachary")))
    assert "has not learned this yet" in note and (project / "out/1.wav.txt").read_text() == "Zachary went home\n"
    path.write_text("written\n")
    job.decide(read_review(review(project, 2, "open ", "shut")))
    job.merge()
    assert load_vocabulary(path) == [Term("Zachary", ["sacc"])]


def test_it_starts_by_teaching_earlier_corrections(project):
    assert main(["correct", "out", review(project, 1, "sacc ", "Zachary")]) == 0
    OpenJob(Output.existing("out"), Learner(project / "terms.csv")).catch_up()
    assert load_vocabulary(project / "terms.csv") == [Term("Zachary", ["sacc"])]
