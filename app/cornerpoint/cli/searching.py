"""Files as a query, and its result as a table."""

from collections.abc import Sequence
from pathlib import Path

import typer

from cornerpoint import limits
from cornerpoint.cli.columns import aligned
from cornerpoint.cli.kept_diagrams import kept_diagrams
from cornerpoint.cli.terminal import plain
from cornerpoint.client import Client, Json
from cornerpoint.errors import InvalidError, located
from cornerpoint.ingest.diagram_files import DiagramFile, Reading, read_diagram_file
from cornerpoint.ingest.diagram_folders import name_diagram
from cornerpoint.ingest.dimensions import settle_dimensions
from cornerpoint.ingest.folders import is_picture
from cornerpoint.ingest.remarks import Remarks
from cornerpoint.ingest.text import read_bytes
from cornerpoint.shares import percent

_SHOWN_METADATA = ("age", "sex", "site")
_EVIDENCE_KEYS = ("share", "low", "high", "base_rate")


def search_files(
    client: Client,
    collection: str,
    files: Sequence[str],
    mask: Path | None,
    dimensions: Sequence[int],
    reading: Reading,
    options: Json,
    report: Path | None,
) -> Json:
    """Search by one photograph, or by one file for each of some of the collection's diagrams."""
    if any(is_picture(Path(file)) for file in files):
        if len(files) > 1:
            raise InvalidError("give one photograph at a time, and its mask with --mask")
        uploads = _upload(Path(files[0])), _upload(mask) if mask else None
        if report:
            report.write_text(client.report_image(collection, *uploads, **options), "utf-8")
        return client.search_image(collection, *uploads, **options)
    if mask:
        raise InvalidError(f"--mask goes with a photograph, and {files[0]} is not named as one")

    details = client.collection(collection)["feature_details"].values()
    names = list(dict.fromkeys(feature["diagram"] for feature in details if feature["diagram"]))
    kept = kept_diagrams(client, collection, names)
    if any(file.partition("=")[0] in names or name_diagram(Path(file), names) for file in files):
        kept = kept.whole()
    read: dict[str, DiagramFile] = {}
    for file in files:
        name, path = _named(file, kept.names)
        if name in read:
            raise InvalidError(f"two files are given for the diagram {name!r}")
        with located(str(path)):
            read[name] = read_diagram_file(path, reading)
    remarks = Remarks()
    for name, content in read.items():
        for doubt in content.doubts:
            remarks.note(doubt, name)
    counts = [file.counts() for file in read.values()]
    unsorted = [name for name, file in read.items() if None in file.points]
    chosen = settle_dimensions(counts, unsorted, dimensions, kept, remarks)
    for sentence, unused in remarks.noted.items():
        typer.echo(f"{sentence}: {', '.join(unused)}", err=True)
    diagrams = chosen.diagrams(read)
    if report:
        report.write_text(client.report(collection, diagrams=diagrams, **options), "utf-8")
    return client.search(collection, diagrams=diagrams, **options)


def print_result(result: Json) -> None:
    neighbors = result["neighbors"]
    keys = [key for key in _SHOWN_METADATA if any(key in case["metadata"] for case in neighbors)]
    order = result["ordered_by"]
    rows: list[list[object]] = [["#", "id", order, "diagnosis", *keys]]
    for rank, case in enumerate(neighbors, start=1):
        cells = [rank, case["id"], f"{case[order]:.4f}", case["diagnosis"] or "-"]
        rows.append([*cells, *(case["metadata"].get(key, "") for key in keys)])
    for warning in result["warnings"]:
        typer.echo(plain(f"Warning: {warning['title']} {warning['message']}") + "\n")
    typer.echo(aligned(rows) if neighbors else "The collection has no case to compare with.")
    if result["diagnoses"]:
        counts = ", ".join(f"{name} {count}" for name, count in result["diagnoses"].items())
        typer.echo(plain(f"Among these: {counts}. Likeness is not a diagnosis."))
    if result["evidence"]:
        typer.echo(f"\n{aligned(_evidence_table(result['evidence']))}")
    if neighbors:
        typer.echo("\n" + plain(result["evidence_note"]))
    for warning in result.get("picture", {}).get("warnings", ()):
        typer.echo(plain(f"Warning: {warning}"), err=True)


def _evidence_table(evidence: Json) -> list[list[str]]:
    rows = [["Evidence", "share", "95% interval", "base rate"]]
    for name, own in evidence.items():
        share, low, high, base_rate = (percent(own[key]) for key in _EVIDENCE_KEYS)
        rows.append([name, share, f"{low} to {high}", base_rate])
    return rows


def _upload(path: Path) -> bytes:
    with located(str(path)):
        return read_bytes(path, limits.UPLOAD_BYTES)


def _named(file: str, names: Sequence[str]) -> tuple[str, Path]:
    name, given, path = file.partition("=")
    if given and not Path(file).exists():
        return name, Path(path)
    if len(names) == 1:
        return names[0], Path(file)
    if named := name_diagram(Path(file).absolute(), names):
        return named[0], Path(file)
    raise InvalidError(
        f"{file} is not named as a photograph, nor after one of the collection's diagrams; "
        f"give a diagram file as NAME=FILE, with a name among {', '.join(names)}"
    )
