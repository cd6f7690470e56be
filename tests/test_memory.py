"""What is kept from pass to pass."""

from unittest.mock import Mock

from asrkit.stages import memory


def test_parts_are_kept_only_if_the_whole_would_fit():
    for whole, made in (memory.MOST_OF_A_KIND, 1), (memory.MOST_OF_A_KIND + 1, 2):
        make, key = Mock(), object()
        assert [memory.remembered(key, make, 10, whole) for _ in range(2)] == [
            make.return_value
        ] * 2
        assert make.call_count == made
