"""The config's JSON Schema, for editors. `make format` writes it to config.schema.json."""

import json

from parc.config.schema import Config
from parc.config.values import OWN_METHOD


def json_schema() -> str:
    schema = Config.model_json_schema()
    grid = schema["$defs"]["Grid"]
    del grid["required"]  # a config may change part of a shipped grid
    # Only a user's own method brings keys that are not listed.
    has_own_method = {"anyOf": [OWN_METHOD, {"type": "array", "contains": OWN_METHOD}]}
    grid["if"] = {"properties": {"methods": has_own_method}, "required": ["methods"]}
    grid["else"] = {"propertyNames": {"enum": list(grid["properties"])}}
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema, indent=1) + "\n"


if __name__ == "__main__":
    print(json_schema(), end="")
