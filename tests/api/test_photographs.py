import io

import numpy as np
import pytest
from PIL import Image

from cornerpoint.errors import ConflictError, InvalidError
from cornerpoint.imaging.synthetic import synthetic_lesion

IMAGE, MASK, _ = synthetic_lesion(501)
OTHER, OTHER_MASK, _ = synthetic_lesion(502)


def pixels(content):
    return np.array(Image.open(io.BytesIO(content)))


@pytest.fixture
def album(client, name):
    client.create_collection(name)
    client.put_image(name, "one", IMAGE, MASK, diagnosis="nv", lesion_id="L1", metadata={"age": 40})
    return f"/v1/collections/{name}"


def test_a_photograph_is_stored_whole_and_finds_itself(client, album, name):
    client.put_image(name, "two", OTHER)
    assert client.case(name, "two")["picture"]["mask"] == "found"
    assert np.array_equal(pixels(client.picture(name, "one")), pixels(IMAGE))
    assert set(np.unique(pixels(client.picture(name, "one", "mask")))) == {0, 255}
    assert pixels(client.picture(name, "one", "thumbnail")).shape[1] < pixels(IMAGE).shape[1]
    result = client.search_image(name, IMAGE, MASK, include_diagrams=True)
    assert (result["neighbors"][0]["id"], result["neighbors"][0]["distance"]) == ("one", 0)
    assert result["vectors"] == client.case(name, "one")["vectors"]
    assert result["diagrams"] == client.diagrams(name, "one")
    again = client.search(name, vectors=result["vectors"], diagrams=result["diagrams"])
    assert again["neighbors"] == result["neighbors"]
    assert [n["id"] for n in client.search_image(name, IMAGE, lesion_id="L1")["neighbors"]] == [
        "two"
    ]


def test_a_retry_keeps_the_labels_and_the_mask_that_it_omits(client, album, name):
    corrected = client.put_mask(name, "one", OTHER_MASK)
    assert corrected["vectors"] != client.search_image(name, IMAGE, MASK)["vectors"]
    assert (corrected["diagnosis"], corrected["metadata"]) == ("nv", {"age": 40})
    assert client.put_image(name, "one", IMAGE) == corrected


def test_another_picture_needs_replace(client, album, name):
    before = client.case(name, "one")
    with pytest.raises(ConflictError, match="replace=true"):
        client.put_image(name, "one", OTHER)
    assert client.case(name, "one") == before
    after = client.put_image(name, "one", OTHER, replace=True)
    assert (after["diagnosis"], after["picture"]["mask"]) == ("nv", "found")
    assert np.array_equal(pixels(client.picture(name, "one")), pixels(OTHER))


@pytest.mark.parametrize("blank", [(None, ""), ("", b"", "application/octet-stream")])
def test_blank_form_fields_are_absent(http, album, blank):
    files = {"image": ("x.jpg", OTHER), "mask": blank}
    blanks = dict.fromkeys(["diagnosis", "lesion_id", "metadata", "vectors"], "")
    made = http.put(f"{album}/cases/two/image", files=files, data=blanks)
    assert (made.status_code, made.json()["picture"]["mask"]) == (201, "found")
    assert http.post(f"{album}/search/image", files=files, data={"options": ""}).status_code == 200


def test_bad_forms_name_their_fault_and_store_nothing(http, album, refused):
    path, image = f"{album}/cases/two/image", {"image": ("x.jpg", OTHER)}
    refused(http.put(path, files={"image": ("x.jpg", b"%PDF-1.7")}), 415)
    refused(http.put(path, files={"image": ("x.jpg", b"")}), 415)
    refused(http.put(path, files={**image, "mask": ("mask.png", b"")}), 415, "mask")
    refused(http.put(path, files={"mask": ("m.png", MASK)}), 422, "image")
    refused(http.put(path, files=image, data={"diagnoses": "x"}), 422, "diagnoses", "diagnosis")
    refused(http.put(path, files=image, data={"metadata": "{age: 4}"}), 422, "metadata")
    refused(http.put(path, files=image, data={"diagnosis": "a\0"}), 422, "diagnosis")
    refused(http.put(path, files=image, params={"replce": "true"}), 422, "replce", "replace")
    refused(http.put(path, json={}), 422, "multipart")
    refused(http.put(path, content=b"x", headers={"content-type": "multipart/form-data"}), 422)
    assert http.get(album).json()["count"] == 1


def test_extra_features_come_with_the_photograph_and_outlive_a_new_mask(client, name):
    client.create_collection(
        name, preset="published", extra={"net": {"size": 2, "metric": "cosine"}}
    )
    with pytest.raises(InvalidError, match="lacks net"):
        client.put_image(name, "one", IMAGE, MASK)
    client.put_image(name, "one", IMAGE, MASK, vectors={"net": [3, 4]})
    assert client.put_mask(name, "one", OTHER_MASK)["vectors"]["net"] == [3, 4]
    assert "net" not in client.search_image(name, IMAGE)["weights"]
    found = client.search_image(name, IMAGE, vectors={"net": [1, 0]})["neighbors"][0]
    assert found["distances"]["net"] == pytest.approx(1 - 3 / 5)


def test_a_collection_of_own_diagrams_takes_no_photograph(client, small, name):
    with pytest.raises(InvalidError, match="no photographs"):
        client.put_image(name, "x", IMAGE)
