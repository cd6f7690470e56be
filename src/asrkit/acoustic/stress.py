"""Stress marks. Phones that differ only in them share their data, until a tree tells them apart."""

import re

_ARPABET = re.compile(r"(A[AEHOWXY]|AXR|E[HRY]|I[HXY]|O[WY]|U[HWX])([012])")
_IPA_MARKS = "\u02c8\u02cc"
STRESS_MARKS = "012" + _IPA_MARKS


def split_stress(phone: str) -> tuple[str, str]:
    """The phone without its stress, and the mark: ARPAbet's digit after it, or the IPA's before."""
    if match := _ARPABET.fullmatch(phone):
        return match[1], match[2]
    return (phone[1:], phone[0]) if len(phone) > 1 and phone[0] in _IPA_MARKS else (phone, "")


def with_stress(phone: str, mark: str) -> str:
    return phone + mark if mark.isdigit() else mark + phone


def unstressed(units: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(split_stress(unit)[0] for unit in units)


def stress_apart(units: tuple[str, ...]) -> tuple[str, ...]:
    """`AH1` becomes `AH^1`, whose base phone is `AH`."""
    return tuple(f"{phone}^{mark}" if mark else phone for phone, mark in map(split_stress, units))
