"""The config's JSON schema, for editors and for the Snakemake workflow catalog.

python -m asrkit.pipeline.config.schema > workflow/schemas/config.schema.yaml
"""

from typing import Any

import yaml

from asrkit.pipeline.config.settings import Settings


def config_schema() -> str:
    whole = Settings.model_json_schema()
    definitions = whole["$defs"]
    schema = definitions["Settings"]
    del schema["required"]  # with no corpus, the demo runs
    properties = schema["properties"]
    properties["variants"]["additionalProperties"] = {"type": "object"}
    properties["corpus"] = {"anyOf": [{"type": "string"}, properties["corpus"]]}
    head = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    text = yaml.safe_dump(head | _inlined(schema, definitions), sort_keys=False)
    return "# Made by asrkit.pipeline.config.schema. config/config.yaml explains each key.\n" + text


def _inlined(node: Any, definitions: dict[str, Any]) -> Any:
    if isinstance(node, list):
        return [_inlined(each, definitions) for each in node]
    if not isinstance(node, dict):
        return node
    if "$ref" in node:
        section = definitions[node["$ref"].rpartition("/")[2]]
        return _inlined(section, definitions) | {"additionalProperties": False}
    return {key: _inlined(each, definitions) for key, each in node.items() if key != "title"}


if __name__ == "__main__":
    print(config_schema(), end="")
