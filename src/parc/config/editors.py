"""The config's JSON Schema, for editors. `make format` writes it to config.schema.json."""

import json

from parc.config.schema import Config


def json_schema() -> str:
    schema = Config.model_json_schema()
    del schema["$defs"]["Grid"]["required"]  # a config may change part of a shipped grid
    return json.dumps({"$schema": "https://json-schema.org/draft/2020-12/schema"} | schema, indent=1) + "\n"


if __name__ == "__main__":
    print(json_schema(), end="")
