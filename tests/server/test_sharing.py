"""Requests at the same time. A gate holds batches up, so that nothing here depends on how fast the machine is."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from support.serving import until


def own_terms(requests):
    return sorted(request.tables.terms[0].written for request in requests if request.tables.base)


@contextlib.contextmanager
def lanes_busy(served, gate, clip):
    """Both lanes are held up. Leaving opens the gate."""
    with ThreadPoolExecutor(8) as pool:
        try:
            for count in 1, 2:
                pool.submit(served.transcribe, clip)
                until(lambda count=count: len(gate.held) == count)
            yield pool
        finally:
            gate.opened.set()


def test_waiting_requests_share_a_batch_and_each_keeps_its_own_list(served, gate, clip):
    with lanes_busy(served, gate, clip) as pool:
        answers = [pool.submit(served.transcribe, clip, prompt=prompt) for prompt in ("Zack", "Sakk")]
        until(lambda: len(gate.futures) == 4)
    assert [answer.result().text for answer in answers] == ["Zack has a kazoo", "Sakk has a kazoo"]
    assert ["Sakk", "Zack"] in map(own_terms, gate.passed)
    assert served.transcribe(clip).text == "sacc has a kazoo"


def test_a_short_request_does_not_wait_for_long_ones(served, gate, clip, long):
    gate.stops = own_terms
    with contextlib.ExitStack() as connections:
        for _ in range(3):  # one more than are read at once
            connections.enter_context(served.begin(long.read_bytes(), prompt="Zack"))
        until(lambda: gate.held and served.metric("requests_under_way") == 3)
        assert served.transcribe(clip).text == "sacc has a kazoo"
        assert (len(gate.held), [*map(own_terms, gate.passed)]) == (1, [[]])


def test_a_client_that_leaves_while_it_waits_costs_no_work(served, gate, clip):
    before = served.metric("requests_total", status="499")
    with lanes_busy(served, gate, clip):
        with served.begin(clip.read_bytes(), prompt="Zack"):
            until(lambda: len(gate.futures) == 3)
        until(lambda: served.metric("requests_total", status="499") == before + 1)
    served.transcribe(clip)
    assert [*map(own_terms, gate.passed)] == [[], [], []]


@pytest.mark.parametrize("stream", ["false", "true"])
def test_a_long_recording_stops_when_its_client_leaves(served, gate, long, stream):
    with served.begin(long.read_bytes(), stream=stream):
        until(lambda: gate.held)
    until(lambda: served.metric("requests_under_way") == 0)
    assert len(gate.futures) == 2  # of about twelve windows


def test_a_full_queue_turns_requests_away_until_there_is_room(served, clip):
    with contextlib.ExitStack() as connections:
        for _ in range(6):
            connections.enter_context(served.begin(clip.read_bytes(), finished=False))
        until(lambda: served.metric("requests_under_way") == 6)
        with pytest.raises(openai.RateLimitError) as caught:
            served.transcribe(clip)
    assert (caught.value.type, caught.value.response.headers["retry-after"]) == ("rate_limit_error", "1")
    until(lambda: served.metric("requests_under_way") == 0)
    assert served.transcribe(clip).text == "sacc has a kazoo"


def test_the_list_follows_its_file_and_outlives_a_bad_one(served, folder, clip, caplog):
    def changed_to(content, result):
        before = served.metric("list_reloads_total", result=result)
        (folder / "new.txt").write_bytes(content)
        (folder / "new.txt").replace(folder / "terms.txt")
        until(lambda: served.metric("list_reloads_total", result=result) > before)
        return served.transcribe(clip).text

    assert changed_to(b"Zack\n", "loaded") == "Zack has a casoo"
    assert changed_to(b"caf\xe9\n", "failed") == "Zack has a casoo"
    assert "the old one stays" in caplog.text
    assert changed_to(b"kazoo\n", "loaded") == "sacc has a kazoo"
