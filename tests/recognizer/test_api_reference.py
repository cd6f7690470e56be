"""docs/api-reference.md shows every public name and member, with its present signature."""

import inspect
import re
from dataclasses import is_dataclass

import pytest

import asrkit
from asrkit.bundled import ROOT

PAGE = " ".join((ROOT / "docs" / "api-reference.md").read_text("utf-8").split())


def signature(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare))


def entries(name):
    value = getattr(asrkit, name)
    if not inspect.isclass(value):
        return [name + signature(value)]
    fields = getattr(value, "__annotations__", {})
    is_made_by_users = is_dataclass(value) or issubclass(value, tuple | Exception)
    return [
        name + signature(value) if is_made_by_users else f"`{name}`",
        *(
            f"`{name}.{key}{signature(member) if callable(member) else ''}`"
            for key, member in vars(value).items()
            if not key.startswith("_") and key not in fields
        ),
    ]


@pytest.mark.parametrize("name", asrkit.__all__)
def test_the_reference_is_complete(name):
    assert [entry for entry in entries(name) if entry not in PAGE] == []


def test_the_reference_shows_no_member_that_is_gone():
    members = re.findall(r"`([A-Z]\w+)\.(\w+)", PAGE)
    assert members
    assert [each for each in members if not hasattr(getattr(asrkit, each[0]), each[1])] == []
