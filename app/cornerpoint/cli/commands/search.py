"""`cornerpoint search`."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cornerpoint import limits
from cornerpoint.cli.connection import AsJson, CollectionName, Url, connect
from cornerpoint.cli.reading_options import DiagramColumns, Dimension, Encoding, Header, reading_of

commands = typer.Typer()


@commands.command()
def search(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="A photograph; or diagram files, named after their diagrams or as NAME=FILE.",
        ),
    ],
    collection: CollectionName,
    url: Url = None,
    as_json: AsJson = False,
    mask: Annotated[
        Path | None,
        typer.Option(exists=True, dir_okay=False, help="By default the lesion is found."),
    ] = None,
    limit: Annotated[int, typer.Option(min=1, max=limits.NEIGHBORS, help="How many cases.")] = 10,
    lesion_id: Annotated[
        str | None, typer.Option(help="Leave out the stored pictures of this lesion.")
    ] = None,
    patient_id: Annotated[
        str | None, typer.Option(help="Whose lesion it is. Evidence leaves out their cases.")
    ] = None,
    profile: Annotated[str | None, typer.Option(help="Use this clinician's weights.")] = None,
    rerank: Annotated[
        int | None,
        typer.Option(
            min=1,
            max=limits.RERANK_CANDIDATES,
            help="Order this many candidates by bottleneck distance.",
        ),
    ] = None,
    report: Annotated[
        Path | None,
        typer.Option(dir_okay=False, help="Also write a page for the record, as one HTML file."),
    ] = None,
    dimension: Dimension = None,
    columns: DiagramColumns = None,
    header: Header = None,
    encoding: Encoding = "utf-8",
) -> None:
    """Print the cases nearest to a photograph, or to diagram files, and what they are worth."""
    from cornerpoint.cli.searching import print_result, search_files

    # Else a slip of the hand could overwrite the photograph.
    if report and report.suffix.lower() not in {".html", ".htm"}:
        raise typer.BadParameter("its name must end in .html", param_hint="--report")
    options: dict[str, object] = {"limit": limit, "lesion_id": lesion_id, "profile": profile}
    if patient_id:
        options["patient_id"] = patient_id
    if rerank:
        options["rerank"] = {"candidates": rerank}
    reading = reading_of(encoding, columns, header)
    with connect(url) as client:
        result = search_files(
            client, collection, files, mask, dimension or (), reading, options, report
        )
    if as_json:
        typer.echo(json.dumps(result, indent=2))
    else:
        print_result(result)
