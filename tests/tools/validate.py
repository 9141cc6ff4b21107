"""usage: validate.py SCHEMA FILE...

Prints "valid" or "invalid", and the name, for each YAML file.
"""

import json
import sys
from pathlib import Path

import jsonschema
import yaml

schema = json.loads(Path(sys.argv[1]).read_text())
jsonschema.Draft7Validator.check_schema(schema)
validator = jsonschema.Draft7Validator(schema)
for name in sys.argv[2:]:
    valid = validator.is_valid(yaml.safe_load(Path(name).read_text()))
    print("valid" if valid else "invalid", name)
