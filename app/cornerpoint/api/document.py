"""Prints the OpenAPI document, of which docs/ keeps a copy."""

import json

from cornerpoint.api.application import create_application

if __name__ == "__main__":
    print(json.dumps(create_application().openapi(), indent=1))
