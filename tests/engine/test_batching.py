import threading

from jaxbias.engine.batching import Batcher


def filled(lengths, capacity=4, devices=1, patience=1e6):
    batcher = Batcher(lambda _: capacity, devices)
    for clip, length in enumerate(lengths):
        batcher.put(clip, length, patience)
    return batcher


def test_a_full_batch_holds_one_length():
    assert filled([1, 2, 1, 1, 2, 1]).take() == ([0, 2, 3, 5], 4)


def test_at_the_end_shorter_clips_fill_batches_of_sizes_already_compiled():
    batcher = filled([1, 1, 2, 3, 3, 3])
    batcher.hurry()
    assert [batcher.take(), batcher.take()] == [([3, 4, 5, 2], 4), ([0, 1], 4)]


def test_a_small_job_gets_a_small_batch():
    batcher = filled([1, 2, 3], capacity=64)
    batcher.hurry()
    assert batcher.take() == ([2, 1, 0], 4)


def test_rows_divide_among_the_devices():
    batcher = filled([1] * 7, devices=3)
    batcher.hurry()
    assert batcher.take() == (list(range(7)), 12)


def test_a_clip_waits_no_longer_than_its_deadline_and_goes_before_later_ones():
    batcher = filled([9] * 8)
    batcher.put("urgent", 1, 0.0)
    assert batcher.take() == (["urgent"], 1)
    batcher.put("next", 9, 0.0)
    assert batcher.take().clips == ["next", 0, 1, 2]


def test_an_awaited_clip_gets_no_more_rows_than_it_needs_even_after_a_large_batch():
    batcher = filled([1] * 4, patience=0.0)
    batcher.take()
    batcher.put("lone", 1, 0.0)
    assert batcher.take() == (["lone"], 1)


def test_an_awaited_clip_shares_a_batch_with_those_nearest_in_length_but_with_none_much_longer():
    batcher = filled([20, 30, 5, 22, 17, 12], patience=0.0)
    assert [batcher.take().clips, batcher.take().clips] == [[0, 3, 4, 5], [1, 2]]


def test_a_longer_clip_does_not_join_a_batch_that_is_too_large_for_its_length():
    batcher = Batcher(lambda length: 4 if length <= 20 else 2)
    for clip, length in enumerate([20, 22, 20]):
        batcher.put(clip, length, 0.0)
    assert batcher.take().clips == [0, 2]


def test_closing_gives_back_what_was_not_taken():
    batcher = filled([1, 2])
    assert (batcher.close(), batcher.take()) == ([0, 1], None)


def test_readers_pause_while_the_device_is_behind():
    batcher = filled([1] * 8)
    reader = threading.Thread(target=batcher.wait_for_room)
    reader.start()
    reader.join(0.1)
    assert reader.is_alive()
    batcher.take()
    reader.join(30)
    assert not reader.is_alive()
