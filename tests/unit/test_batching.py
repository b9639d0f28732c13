from hypothesis import given
from hypothesis import strategies as st

from desktop_mt.translation.batching import batches


@given(st.lists(st.integers(1, 300), max_size=400), st.integers(1, 32), st.integers(1, 8))
def test_every_sentence_is_in_one_batch_of_bounded_size(lengths, beam, workers):
    found = list(batches(lengths, 1000, beam, workers))
    assert sorted(index for batch in found for index in batch) == list(range(len(lengths)))
    for batch in found:
        assert batch
        assert len(batch) == 1 or len(batch) * lengths[batch[0]] * beam**0.7 <= 2500


def test_a_page_is_shared_among_the_workers_and_a_paragraph_is_not():
    assert len(list(batches([30] * 40, 5000, 1, 2))) == 2
    assert len(list(batches([30] * 4, 5000, 1, 2))) == 1
