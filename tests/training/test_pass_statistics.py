import numpy as np
import pytest

from asrkit.errors import InputError
from asrkit.formats.arrays import pack_json, write_arrays
from asrkit.training.pass_statistics import (
    PassStatistics,
    add_statistics,
    load_statistics,
    save_statistics,
)


def test_parts_add_through_files_and_an_owner_may_bear_the_name_of_a_sum(tmp_path):
    parts = [
        PassStatistics({"totals": np.ones(3)}, {"u1": "why"}, {"totals": np.eye(2)}),
        PassStatistics(),
        PassStatistics(
            {"totals": np.ones(3)}, {"u2": ["a"]}, {"b": np.ones(1), "totals": np.eye(2)}
        ),
    ]
    for number, part in enumerate(parts):
        save_statistics(tmp_path / str(number), part)
    total = add_statistics(load_statistics(tmp_path / name) for name in "012")
    assert total.rows == {"u1": "why", "u2": ["a"]}
    np.testing.assert_equal(total.sums, {"totals": [2, 2, 2]})
    np.testing.assert_equal(total.by_owner, {"totals": 2 * np.eye(2), "b": [1]})


@pytest.mark.parametrize("layout", [5, [[{"a": [9]}, {}], {}, ""], [[{"a": "x"}, []], {}, ""]])
def test_a_layout_that_does_not_fit_the_values_is_damage(tmp_path, layout):
    write_arrays(tmp_path / "part", {"values": np.zeros(3), "layout": pack_json(layout)})
    with pytest.raises(InputError, match="damaged"):
        load_statistics(tmp_path / "part")
