import pytest

from cornerpoint import limits
from cornerpoint.errors import ConflictError, InvalidError, NotAnImageError, TooLargeError
from cornerpoint.imaging.synthetic import synthetic_lesion

IMAGE, MASK, _ = synthetic_lesion(601)
OTHER, _, _ = synthetic_lesion(602)
FOUND = {"id": "found", "image": OTHER, "metadata": {"age": 40}}
GIVEN = {"id": "given", "image": IMAGE, "mask": MASK, "diagnosis": "nv", "lesion_id": "L1"}


def test_a_batch_stores_what_single_requests_would(client, name):
    client.create_collection(name)
    answer = client.put_images(name, [FOUND, GIVEN])
    assert (answer["created"], answer["replaced"]) == (2, 0)
    for case in (FOUND, GIVEN):
        fields = {key: value for key, value in case.items() if key != "id"}
        single = client.put_image(name, f"single {case['id']}", **fields)
        assert client.case(name, case["id"]) == single | {"id": case["id"]}
        assert answer["pictures"][case["id"]] == single["picture"]


def test_a_retry_keeps_what_it_omits(client, name):
    client.create_collection(name)
    client.put_images(name, [GIVEN])
    before = client.case(name, "given")
    answer = client.put_images(name, [{"id": "given", "image": IMAGE}, FOUND])
    assert (answer["created"], answer["replaced"]) == (1, 1)
    assert client.case(name, "given") == before


@pytest.mark.parametrize(
    ("rest", "kind", "message"),
    [
        ([{"id": "scan", "image": b"%PDF-1.7"}], NotAnImageError, r"cases\[1\], id 'scan'"),
        ([{"id": "given", "image": OTHER}], ConflictError, "replace"),
        ([FOUND], InvalidError, "comes 2 times"),
        ([{"id": "blank", "image": b""}], InvalidError, "2 of image .* has 1"),
        ([{"id": "a", "image": b"a"}] * limits.BULK_PICTURES, TooLargeError, "32"),
    ],
)
def test_a_refused_batch_changes_nothing(client, name, rest, kind, message):
    client.create_collection(name)
    client.put_images(name, [GIVEN])
    with pytest.raises(kind, match=message):
        client.put_images(name, [FOUND, *rest])
    assert [case["id"] for case in client.cases(name)] == ["given"]
