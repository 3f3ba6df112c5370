"""`cornerpoint erase`."""

import json
import sys
from functools import partial
from typing import Annotated, Any

import typer

from cornerpoint.cli.connection import AsJson, Url
from cornerpoint.cli.terminal import plain
from cornerpoint.errors import InvalidError

commands = typer.Typer()


@commands.command()
def erase(
    patient: Annotated[str | None, typer.Option(help="A patient's id.")] = None,
    case: Annotated[list[str] | None, typer.Option(help="A case's id; may be repeated.")] = None,
    # Not from CORNERPOINT_COLLECTION, which would narrow an erasure unnoticed.
    collection: Annotated[
        list[str] | None,
        typer.Option("--collection", "-c", help="Only from this one; may be repeated."),
    ] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only say what would go.")] = False,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask, even at a terminal.")] = False,
    as_json: AsJson = False,
    url: Url = None,
) -> None:
    """Erase a patient, or cases, from every collection that the key may write.

    All goes or nothing does, and later imports leave it out.
    """
    from cornerpoint.client import Client

    if (patient is None) == (not case):
        raise InvalidError("give either --patient or --case")
    with Client(url) as client:
        run = partial(client.erase, patient_id=patient, case_ids=case, collections=collection)
        if sys.stdin.isatty() and not (yes or dry_run):
            print(_account(run(dry_run=True)), file=sys.stderr)
            typer.confirm("This cannot be undone. Erase?", abort=True, err=True)
        erasure = run(dry_run=dry_run)
    print(json.dumps(erasure, indent=1) if as_json else _account(erasure))


def _account(erasure: dict[str, Any]) -> str:
    lines = [
        f"{'Erased' if erasure['erased'] else 'Would erase'} from {one['name']!r}: "
        f"{_counted(len(one['cases']), 'case')}, {_counted(one['pictures'], 'photograph')} and "
        f"{_counted(one['votes'], 'vote')}: {', '.join(one['cases'])}"
        for one in erasure["collections"]
    ]
    if erasure["erased"]:
        lines.append("Archives and the imported files are yours to erase.")
    return "\n".join(map(plain, lines))


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"
