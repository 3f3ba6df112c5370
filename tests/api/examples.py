"""The examples in the OpenAPI document, which run from top to bottom against the demo."""

from typing import NamedTuple


class Example(NamedTuple):
    method: str
    path: str
    operation: dict
    in_path: dict
    query: dict
    media_type: str | None
    schema_name: str
    body: object


def example_files(http):
    case = "/v1/collections/demo/cases/synthetic-001"
    files = {part: http.get(f"{case}/{part}").content for part in ("image", "mask")}
    return files | {"archive": http.get("/v1/export").content}


def examples_of(document, files):
    """Yield what /docs would send for each example, given a file wherever one is required."""
    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            given = {"path": {}, "query": {}}
            for parameter in operation.get("parameters", []):
                for value in _values(parameter):
                    given[parameter["in"]][parameter["name"]] = value
            for body in _bodies(document, operation, files):
                yield Example(method, path, operation, given["path"], given["query"], *body)


def _values(holder):
    return [example["value"] for example in holder.get("examples", {}).values()]


def _bodies(document, operation, files):
    if "requestBody" not in operation:
        return [(None, "", None)]
    ((media_type, content),) = operation["requestBody"]["content"].items()
    name = content["schema"].get("$ref", "").rpartition("/")[2]
    if media_type == "application/json":
        assert _values(content)
        return [(media_type, name, value) for value in _values(content)]
    if media_type != "multipart/form-data":
        return [(media_type, name, files["archive"])]
    schema = document["components"]["schemas"][name]
    fields = schema["properties"]
    form = {key: field["examples"][0] for key, field in fields.items() if "examples" in field}
    for key in set(schema["required"]) - set(form):
        form[key] = [files[key]] if fields[key]["type"] == "array" else files[key]
    return [(media_type, name, form)]
