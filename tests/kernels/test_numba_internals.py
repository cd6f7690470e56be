"""What numba's undocumented options and methods are relied on to do."""

import numpy as np
from llvmlite.binding import get_host_cpu_features
from numba import config, njit, types
from numba.extending import intrinsic

from asrkit.kernels import numba_internals


def _code(**options):
    compiled = njit(**options)(lambda rows: rows)
    compiled.compile((types.float64[:, ::1],))
    return compiled.inspect_llvm(compiled.signatures[0])


def test_the_options_leave_out_reference_counts_and_wrappers():
    usual = _code()
    lean = _code(
        **numba_internals.NO_REFERENCE_COUNTS,
        **numba_internals.NO_C_WRAPPER,
        **numba_internals.NO_PYTHON_WRAPPER,
    )
    for part in "NRT_incref", "cfunc.", "cpython":
        assert part in usual
        assert part not in lean


def test_the_features_of_the_cpu_are_known_while_code_is_generated():
    found = []

    @intrinsic
    def note(_):
        def generate(context, *_):
            found.extend(numba_internals.cpu_features(context))

        return types.none(), generate

    njit(lambda _: note())(np.float32(0))
    expected = config.CPU_FEATURES or get_host_cpu_features().flatten()
    assert ("+avx2" in found) == ("+avx2" in expected)
    assert all(name[0] in "+-" for name in found)
