import threading

from jaxbias.engine.batching import Batcher
from jaxbias.engine.devices import Resources

CPU = Resources(batch_seconds=128)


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


def awaited_batches(seconds, resources, packs=False):
    batcher, batches = Batcher(resources.capacity, packs=packs), []
    for length in seconds:
        batcher.put(length, round(16000 * length), 0.0)
    while sum(map(len, batches)) < len(seconds):
        batches.append(batcher.take().clips)
    return batches


def test_on_a_cpu_awaited_clips_go_with_their_like_and_the_oldest_goes_first():
    assert awaited_batches([5, 20, 2, 5.5, 19, 5, 2, 4.5], CPU) == [[5, 5.5, 5, 4.5], [20, 19], [2, 2]]


def test_where_clips_are_packed_all_but_much_longer_ones_go_together():
    assert awaited_batches([5, 20, 2, 5.5, 19, 7, 2], CPU, packs=True) == [[5, 7, 5.5, 2, 2], [20, 19]]


def test_on_an_accelerator_awaited_clips_go_together():
    assert len(awaited_batches([5, 8, 2, 5.5, 7, 5, 2, 4.5], Resources(batch_seconds=2500, max_rows=256))) == 1


def test_the_windows_of_a_recording_stay_together_and_a_short_clip_stays_apart():
    assert awaited_batches([3, 28.16, 30.72, 28.16, 28.16], CPU) == [[3], [28.16, 30.72, 28.16, 28.16]]


def test_a_batch_of_awaited_clips_is_never_too_large_for_its_longest():
    assert [*map(len, awaited_batches([17] * 8, CPU))] == [8]
    assert [*map(len, awaited_batches([17] * 4 + [18] * 4, CPU))] == [4, 4]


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
