"""An import from its first request to its last line."""

from collections.abc import Iterable, Sequence

import typer

from cornerpoint.cli.importing import report
from cornerpoint.cli.importing.relabeling import describe_regrouping
from cornerpoint.cli.importing.uploads import Uploads
from cornerpoint.cli.importing.workers import patiently, run_all
from cornerpoint.cli.progress import progress_bar
from cornerpoint.cli.terminal import plain
from cornerpoint.client import Client, Json
from cornerpoint.errors import (
    ConflictError,
    CornerpointError,
    InvalidError,
    NotFoundError,
    UnavailableError,
)
from cornerpoint.ingest.plan import Plan, PlannedCase

_FIRST_CONTACT_SECONDS = 3
_INTERRUPTED = 130


def find_collection(client: Client, name: str, dry_run: bool) -> tuple[Json | None, bool]:
    """Return its descriptor, or None for a new one, and whether a service answers."""
    try:
        found = patiently(lambda: client.collection(name), 0 if dry_run else _FIRST_CONTACT_SECONDS)
    except NotFoundError:
        return None, True
    except UnavailableError:
        if not dry_run:
            raise
        _say([f"No service answers at {client.url}, so the collection counts as empty."])
        return None, False
    return dict(found["descriptor"]), True


def settle_descriptor(
    plan: Plan, existing: Json | None, preset: str | None, value_range: Sequence[float] | None
) -> Json:
    """Return the descriptor for a new collection, or check that the one there fits."""
    wanted: Json = {"preset": preset, "range": value_range and list(value_range)}
    wanted = {key: value for key, value in wanted.items() if value}
    if plan.diagrams and preset:
        raise InvalidError("--preset is for photographs, and the folder holds diagram files")
    if value_range and not plan.diagrams:
        raise InvalidError("--range is for diagram files, and the folder holds photographs")
    if existing is None:
        if plan.diagrams:
            own = {"diagrams": plan.diagrams.features, "range": list(plan.diagrams.value_range)}
            wanted = own | wanted
            plan.remarks.note("The new collection's range of values (--range)", wanted["range"])
        return wanted
    if bool(plan.diagrams) == bool(existing.get("preset")):
        kinds = ("photographs", "diagram files")
        ours, theirs = kinds if not plan.diagrams else reversed(kinds)
        raise ConflictError(f"the folder holds {ours}, and the collection is made for {theirs}")
    if plan.diagrams:
        wanted["diagrams"] = sorted(plan.diagrams.features)
        existing = existing | {"diagrams": sorted(existing["diagrams"] or ())}
    for key, value in wanted.items():
        # A trained preset is written out with the hash of its models.
        if existing[key] != value and not str(existing[key]).startswith(f"{value}@"):
            raise ConflictError(f"the collection was made with {key} {existing[key]}, not {value}")
    return existing


def run_import(uploads: Uploads, descriptor: Json, exists: bool) -> None:
    """Send what the collection lacks, and report on it however that ends."""
    client, collection, plan = uploads.client, uploads.collection, uploads.plan
    _say(report.describe_plan(plan))
    placed = patiently(lambda: client.families(collection))["diagnoses"] if exists else {}
    _say(report.describe_unplaced(plan, placed))
    if exists:
        uploads.stored = patiently(lambda: {case["id"]: case for case in client.cases(collection)})
        _say(describe_regrouping(plan.cases, uploads.stored))
    else:
        _say([f"The collection {collection!r} is new."])  # Its name may be misspelled.
        if plan.cases and not uploads.dry_run:
            patiently(lambda: client.create_collection(collection, **descriptor))
    try:
        _send_all(uploads)
    except KeyboardInterrupt:
        _report(uploads)
        _say(["Interrupted. The same command goes on from here."])
        raise typer.Exit(_INTERRUPTED) from None
    except CornerpointError as error:
        _report(uploads)
        raise type(error)(f"{error} The same command goes on from here.") from error
    _report(uploads)
    if uploads.failures:
        raise CornerpointError("the service failed on cases that are named above; see its log")
    if not uploads.outcomes:
        raise InvalidError("every case was left out")


def _send_all(uploads: Uploads) -> None:
    with progress_bar() as progress:
        task = progress.add_task("", total=len(uploads.plan.cases))

        def send(batch: list[PlannedCase]) -> None:
            uploads.send(batch)
            progress.advance(task, len(batch))

        run_all(send, uploads.batches())


def _report(uploads: Uploads) -> None:
    remarks = uploads.plan.remarks
    _say(report.describe_remarks(remarks))
    outcomes, left_out = list(uploads.outcomes), remarks.left_out_count
    _say([report.summarize(uploads.collection, outcomes, left_out, uploads.dry_run)])


def _say(lines: Iterable[str]) -> None:
    for line in lines:
        typer.echo(plain(line))
