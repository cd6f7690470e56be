"""The commented config, the examples and the schema agree with the one definition."""

import re

import jsonschema
import pytest
import yaml

from asrkit.bundled import DEFAULT_CONFIG, ROOT
from asrkit.pipeline.config.reading import ConfigFile, validate
from asrkit.pipeline.config.schema import config_schema

SCHEMA = (ROOT / "workflow" / "schemas" / "config.schema.yaml").read_text()
_EXAMPLES_ONLY = {"lm"}


def test_the_schema_is_current_and_refuses_an_unknown_key():
    assert yaml.safe_load(config_schema()) == yaml.safe_load(SCHEMA)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"training": {"pases": 3}}, yaml.safe_load(SCHEMA))


@pytest.mark.parametrize("path", sorted(DEFAULT_CONFIG.parent.glob("*.yaml")), ids=lambda p: p.name)
def test_each_example_is_valid(path):
    assert validate(ConfigFile(path).values).corpus
    jsonschema.validate(yaml.safe_load(path.read_text("utf-8")), yaml.safe_load(SCHEMA))


def test_the_comments_show_every_setting_with_its_default():
    text = DEFAULT_CONFIG.read_text("utf-8")
    lines = re.findall(r"^# ( *\w+:(?: [^ ]+| \[.*\])?)$", text, re.MULTILINE)
    shown, written = yaml.safe_load("\n".join(lines)), ConfigFile(DEFAULT_CONFIG).values
    assert shown.keys() | written.keys() == validate(written).model_dump().keys()
    defaults = {key: value for key, value in shown.items() if key not in _EXAMPLES_ONLY}
    settings = validate(written)
    assert validate(written | defaults) == settings
    for section in "models", "training", "tying", "decoding", "auto":
        assert shown[section].keys() == getattr(settings, section).model_dump().keys()
