import pytest


@pytest.mark.parametrize("death", ["null", '"inf"', '"Infinity"', "Infinity"])
def test_every_spelling_of_a_cornerline_is_the_same(http, small, death):
    body = f'{{"diagrams": {{"a": [[0.2, 0.6], [0.1, {death}]], "b": []}}}}'
    stored = http.put(f"{small}/cases/x", content=body).json()
    plain = http.post(f"{small}/describe", json={"diagrams": {"a": [[0.2, 0.6], [0.1, 0.6]]}})
    assert stored["vectors"]["a"] == plain.json()["vectors"]["a"]
    assert http.get(f"{small}/cases/x/diagrams").json()["diagrams"]["a"][1] == [0.1, None]


@pytest.mark.parametrize(
    "point",
    [
        *("[NaN, 1]", "[0, NaN]", "[Infinity, null]", "[null, 1]", "[0, -Infinity]", "[0, 1e999]"),
        *(
            "[0.5, 0.4]",
            "[0, 0.5, 1]",
            "[0]",
            "0.5",
            '["0", 1]',
            "[true, 1]",
            "[0, true]",
            "[0, 255]",
        ),
    ],
)
def test_a_bad_point_is_named_with_its_feature(http, small, refused, point):
    body = f'{{"diagrams": {{"a": [], "b": [[0, 1], [0, 1], {point}]}}}}'
    refused(http.put(f"{small}/cases/x", content=body), 422, "diagrams.b", "point 2")
    refused(http.post(f"{small}/search", content=body), 422, "diagrams.b", "point 2")
    assert http.get(small).json()["count"] == 12


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ('{"case_id": "c00", "limt": 3}', ["'limt'", "limit"]),
        ('{"case_id": "c00", "filter": {"diagnoses": []}}', ["'diagnoses'", "diagnosis"]),
        ('{"case_id": "c00", "filter": {"metadata": {"age": {"min": 3}}}}', ["'min'", "gte"]),
        ('{"case_id": "c00", "filter": {"metadata": {"age": NaN}}}', ["age"]),
        ('{"case_id": "c00", "weights": {"z": 1}}', ["'z'", "a, b"]),
        ('{"case_id": "c00", "weights": {"a": 0}}', ["weights"]),
        ('{"case_id": "c00", "weights": {"a": -1}}', ["weights.a"]),
        ('{"case_id": "c00", "weights": {"a": 1e999}}', ["weights.a"]),
        ('{"case_id": "c00", "scales": {"a": 0}}', ["scales.a"]),
        ('{"case_id": "c00", "limit": 1001}', ["limit"]),
        ('{"case_id": "c00", "color_metric": "emd"}', ["histogram"]),
        ('{"case_id": "c00", "vectors": {"a": []}}', ["either"]),
        ('{"case_id": "\\ud800"}', ["case_id"]),
        ('{"case_id": "a\\u0000"}', ["case_id"]),
        ('{"\\ud800": 1}', ["unknown field"]),
        ('{"diagrams": {"z": []}}', ["'z'", "a, b"]),
        ('{"vectors": {"a": [1, 2]}}', ["vectors.a", "8 numbers"]),
        ('{"vectors": {"a": [1e39, 0, 0, 0, 0, 0, 0, 0]}}', ["vectors.a", "float32"]),
        ('{"vectors": {"a": [0, Infinity, 0, 0, 0, 0, 0, 0]}}', ["vectors.a[1]"]),
        ('{"vectors": {"a": [1, 1, 1, 1, 1, 1, 1, 1]}, "diagrams": {"a": []}}', ["its diagram"]),
        ("{}", ["either"]),
        ("[]", ["object"]),
        ("{", ["JSON"]),
        (b"\xff\xd8\xff\x00\x80", ["JSON"]),
        pytest.param("[" * 100_000, ["nested"], id="deep"),
    ],
)
def test_a_bad_query_names_its_cause(http, small, refused, body, words):
    refused(http.post(f"{small}/search", content=body), 422, *words)


@pytest.mark.parametrize(
    "labels",
    [
        *('{"diagnosis": "a\\u0000"}', '{"lesion_id": "\\udc00"}', '{"diagnosis": 3}'),
        *('{"metadata": {"a\\u0000": 1}}', '{"metadata": {"a": ["\\ud800"]}}', '{"metadata": []}'),
        *(
            '{"metadata": {"a": NaN}}',
            '{"metadata": {"a": [1e999]}}',
            '{"metadata": {"a": Infinity}}',
        ),
    ],
)
def test_bad_labels_change_nothing(http, small, refused, labels):
    before = http.get(f"{small}/cases/c00").json()
    refused(http.patch(f"{small}/cases/c00", content=labels), 422, labels.split('"')[1])
    assert http.get(f"{small}/cases/c00").json() == before


def test_bad_paths_and_parameters_are_problem_documents(http, small, refused):
    refused(http.get(f"{small}/cases/a%00"), 422, "id")
    refused(http.get("/v1/collections/a%00"), 422, "name")
    refused(http.get(f"{small}/cases?diagnosis=%00"), 422, "diagnosis")
    refused(http.get(f"{small}/cases?cursor=zz"), 422, "cursor")
    refused(http.get(f"{small}/cases?diagnoses=nv"), 422, "'diagnoses'", "diagnosis")
    refused(http.delete(f"{small}%2Fcases%2Fc00"), 422, "name")
    refused(http.get("/v2"), 404)
    refused(http.post(small), 405)
    refused(http.post(f"{small}/search", json={"case_id": "nobody"}), 404, "nobody")
