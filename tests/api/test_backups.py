import io
import random
import stat
import tarfile

import pytest

from cornerpoint.client import Client, route
from cornerpoint.errors import ConflictError, CornerpointError, InvalidError, NotFoundError
from cornerpoint.imaging.synthetic import synthetic_lesion
from cornerpoint.services.backup.members import packed, unpacked

QUERIES = [
    {"case_id": "c0"},
    {"case_id": "c1", "profile": "p", "combine": "max"},
    {"case_id": "c2", "color_metric": "emd"},
    {"case_id": "c3", "rerank": {"candidates": 10}},
]


def exported(client, name):
    with client.stream("GET", "/v1/export", params={"collection": name}) as response:
        return response.read()


def restore(client, archive, name):
    return client.call("POST", "/v1/restore", content=archive, params={"name": name})


def everything(client, name):
    return {
        "collection": client.collection(name) | {"name": None, "revision": None},
        "cases": list(client.cases(name, include_vectors=True)),
        "answers": [result | {"took_ms": 0} for result in client.search_many(name, QUERIES)],
        "profile": client.call("GET", route(name, "profiles", "p")),
        "pictures": [client.picture(name, "c5", part) for part in ("image", "mask", "thumbnail")],
        "diagrams": client.diagrams(name, "c5"),
    }


def test_from_sqlite_to_postgres_and_back_nothing_changes(
    demo, sqlite_server, postgres_server, name, tmp_path
):
    demo.create_collection(name)
    for i in range(24):
        image, mask, kind = synthetic_lesion(i)
        labels = {"diagnosis": kind, "metadata": {"é": i}}
        demo.put_image(name, f"c{i}", image, mask if i % 2 else None, **labels)
    demo.correct_case(name, "c4", lesion_id="=L")
    demo.feedback(
        name, [{"id": "c1", "vote": 3}, {"id": "c2", "vote": 0}], case_id="c0", profile="p"
    )
    demo.fit(name)
    everything(demo, name)
    demo.delete_case(name, "c23")
    before = everything(demo, name)
    there, back = tmp_path / "there.tar", tmp_path / "back.tar"
    assert sqlite_server.command("export", there, "--collection", name).returncode == 0
    assert stat.S_IMODE(there.stat().st_mode) == 0o600
    assert "23 cases" in postgres_server.command("restore", there).stdout
    with Client(postgres_server.url) as moved:
        assert everything(moved, name) == before
    assert postgres_server.command("export", back, "--collection", name).returncode == 0
    assert "never written over" in sqlite_server.command("restore", back).stderr
    assert "23 cases" in sqlite_server.command("restore", back, "--collection", f"{name}2").stdout
    assert everything(demo, f"{name}2") == before
    assert "exists" in sqlite_server.command("export", back).stderr
    with tarfile.open(back) as archive:
        assert archive.getnames()[0] == "manifest.json"


def test_an_export_holds_no_write_that_came_after_it_began(client, name):
    client.create_collection(name, diagrams=[], extra={"x": {"size": 4000}})
    for part in "abc":
        client.put_cases(
            name, [{"id": f"{part}{i}", "vectors": {"x": [i] * 4000}} for i in range(400)]
        )
    with client.stream("GET", "/v1/export", params={"collection": name}) as response:
        pieces = response.iter_bytes()
        first = next(pieces)
        client.delete_case(name, "c99")
        archive = first + b"".join(pieces)
    assert restore(client, archive, f"{name}2")["collections"][0]["count"] == 1200
    assert client.case(f"{name}2", "c99")["vectors"]["x"][0] == 99
    for made in (name, f"{name}2"):
        client.delete_collection(made)


def test_a_damaged_archive_makes_nothing(client, small, name):
    archive, rng = exported(client, name), random.Random(0)
    end = archive.index(b"sha256.txt")
    damaged = [b"", b"PK\3\4" * 999, archive[:end], archive[: end // 2]]
    for place in rng.sample(range(end), 25):
        damaged.append(archive[:place] + bytes([archive[place] ^ 4]) + archive[place + 1 :])
    for content in damaged:
        with pytest.raises(CornerpointError) as raised:
            restore(client, content, f"{name}2")
        assert raised.value.status in {413, 422}
    with pytest.raises(NotFoundError):
        client.collection(f"{name}2")
    with pytest.raises(ConflictError):
        restore(client, archive, name)


def test_an_archive_from_a_newer_version_is_refused(client, small, name):
    members = dict(unpacked([exported(client, name)]))
    members["manifest.json"] = members["manifest.json"].replace(b'"version":2', b'"version":3')
    with pytest.raises(InvalidError, match="upgrade"):
        restore(client, io.BytesIO(b"".join(packed(members.items()))), f"{name}2")


def test_a_rebuild_from_diagrams_equals_a_fresh_collection(client, server, small, name):
    change = '{"transform": "T", "summaries": true}'
    ended = server.command("rebuild", "-c", name, "--into", f"{name}2", "--descriptor", change)
    assert "12 cases" in ended.stdout
    client.create_collection(f"{name}3", diagrams=["a", "b"], k=4, transform="T", summaries=True)
    stored = list(client.cases(name))
    client.put_cases(f"{name}3", [c | {"diagrams": client.diagrams(name, c["id"])} for c in stored])
    rebuilt, fresh = (client.search(f"{name}{n}", case_id="c00") | {"took_ms": 0} for n in (2, 3))
    assert rebuilt == fresh


def test_a_rebuild_from_photographs_keeps_their_masks(client, name):
    image, mask, _ = synthetic_lesion(9)
    for preset in ("published", "dermoscopy"):
        client.create_collection(name + preset, preset=preset)
        client.put_image(name + preset, "given", image, mask, diagnosis="nv")
        client.put_image(name + preset, "found", image)
    into = {"name": name, "descriptor": {"preset": "dermoscopy"}}
    client.call("POST", route(f"{name}published", "rebuild"), into)
    rebuilt, fresh = (
        list(client.cases(n, include_vectors=True)) for n in (name, f"{name}dermoscopy")
    )
    assert rebuilt == fresh


def test_a_case_that_cannot_be_rebuilt_is_named_and_nothing_is_made(client, small, name):
    client.put_case(name, "bare", vectors=client.case(name, "c00")["vectors"])
    with pytest.raises(InvalidError, match="'bare'"):
        client.call(
            "POST", route(name, "rebuild"), {"name": f"{name}2", "descriptor": {"diagrams": ["a"]}}
        )
    with pytest.raises(NotFoundError):
        client.collection(f"{name}2")
