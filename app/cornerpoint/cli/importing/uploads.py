"""What each case still needs, given what the collection has, and the requests that supply it."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from cornerpoint import limits
from cornerpoint.cli.importing.workers import patiently
from cornerpoint.cli.reading.diagram_files import as_json, read_diagram_file
from cornerpoint.cli.reading.diagram_folders import DiagramSet
from cornerpoint.cli.reading.plan import Plan, PlannedCase
from cornerpoint.cli.reading.text import fold, read_bytes
from cornerpoint.client import Client, Json
from cornerpoint.errors import (
    ConflictError,
    CornerpointError,
    InvalidError,
    NotAnImageError,
    TooLargeError,
)

_REFUSALS = (InvalidError, NotAnImageError, TooLargeError, ConflictError)
_BATCH_CASES = 100
_BATCH_BYTES = limits.MEBIBYTE


class Outcome(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    REPLACED = "replaced"
    UNCHANGED = "already there"


class _DiagramCase(NamedTuple):
    case: PlannedCase
    body: Json
    outcome: Outcome


@dataclass
class Uploads:
    """One import into one collection. Its `send` may be called from many threads."""

    client: Client
    collection: str
    plan: Plan
    encoding: str
    replace: bool
    dry_run: bool
    stored: dict[str, Json] = field(default_factory=dict)
    """The collection's cases when the import began."""
    outcomes: list[Outcome] = field(default_factory=list)
    failures: list[CornerpointError] = field(default_factory=list)
    """Errors of the service's own, as opposed to refusals of a file."""

    def batches(self) -> Iterator[list[PlannedCase]]:
        """Photographs go singly. Diagrams are quick to describe, so many share a transaction."""
        batch: list[PlannedCase] = []
        size = 0
        for case in self.plan.cases:
            batch.append(case)
            if self.plan.diagrams:
                size += sum(path.stat().st_size for path in case.source.files.values())
            if not self.plan.diagrams or len(batch) == _BATCH_CASES or size > _BATCH_BYTES:
                yield batch
                batch, size = [], 0
        if batch:
            yield batch

    def send(self, batch: Sequence[PlannedCase]) -> None:
        prepared = []
        for case in batch:
            with self._leaving_out(case):
                if self.plan.diagrams:
                    prepared += self._prepare_diagrams(case, self.plan.diagrams)
                else:
                    self.outcomes.append(self._send_photograph(case))
        if prepared:
            try:
                self._send_diagrams(prepared)
            except _REFUSALS:
                for one in prepared:
                    with self._leaving_out(one.case):
                        self._send_diagrams([one])

    def _send_photograph(self, case: PlannedCase) -> Outcome:
        source, old = case.source, self.stored.get(case.source.id)
        image = read_bytes(source.files["image"], limits.UPLOAD_BYTES)
        digest = hashlib.sha256(image).hexdigest() if self.stored else ""
        same = old is not None and (old["picture"] or {}).get("digest") == digest
        if not same and (twin := self._under_other_ids.get(digest)):
            self.plan.remarks.note("Already there under another id", f"{source.place} as {twin}")
            return Outcome.UNCHANGED
        labels = self._labels_to_send(case, same)
        mask_path = source.files.get("mask")
        if old and same and old["picture"]["mask"] == "given":
            mask_path = None  # The stored one may have been corrected.
        if same and not (labels or mask_path):
            return Outcome.UNCHANGED
        mask = read_bytes(mask_path, limits.UPLOAD_BYTES) if mask_path else None
        if not self.dry_run:
            answer = patiently(
                lambda: self.client.put_image(
                    self.collection, source.id, image, mask, replace=self.replace, **labels
                )
            )
            for warning in answer["picture"]["warnings"]:
                self.plan.remarks.note(warning, source.id)
        return _outcome(old, same)

    def _prepare_diagrams(self, case: PlannedCase, diagram_set: DiagramSet) -> list[_DiagramCase]:
        case_id, old = case.source.id, self.stored.get(case.source.id)
        diagrams = {
            name: as_json(read_diagram_file(path, self.encoding).diagram(diagram_set.dimension))
            for name, path in case.source.files.items()
        }
        same = bool(old and old["has_diagrams"]) and diagrams == patiently(
            lambda: self.client.diagrams(self.collection, case_id)
        )
        labels = self._labels_to_send(case, same)
        if same and not labels:
            self.outcomes.append(Outcome.UNCHANGED)
            return []
        # A case is stored as a whole, so it must bring along the labels that it keeps.
        kept = {key: self.stored[case_id][key] for key in asdict(case.labels)} if old else {}
        body = {"id": case_id, "diagrams": diagrams, **kept, **labels}
        return [_DiagramCase(case, body, _outcome(old, same))]

    def _send_diagrams(self, prepared: list[_DiagramCase]) -> None:
        if not self.dry_run:
            bodies = [one.body for one in prepared]
            if len(bodies) > 1:
                patiently(lambda: self.client.put_cases(self.collection, bodies))
            else:
                patiently(
                    lambda: self.client.put_case(self.collection, bodies[0]["id"], **bodies[0])
                )
        self.outcomes.extend(one.outcome for one in prepared)

    def _labels_to_send(self, case: PlannedCase, same: bool) -> Json:
        """Return the labels that are new. `same` says that the stored case has this content."""
        case_id = case.source.id
        labels = {key: value for key, value in asdict(case.labels).items() if value}
        old = self.stored.get(case_id)
        if old is None:
            return labels
        if not (same or self.replace):
            raise ConflictError(
                "the collection has another case under this id "
                "(--id-prefix keeps both, --replace replaces it)"
            )
        if not same or _differences(labels, old):
            # The list may be an hour old, and a correction newer.
            old = patiently(lambda: self.client.case(self.collection, case_id))
            old.pop("vectors")
            self.stored[case_id] = old
        changes = _differences(labels, old)
        if "diagnosis" in changes and old["corrected"]:
            kept = f"{case_id} ({old['diagnosis'] or 'none'}, not {changes['diagnosis']})"
            self.plan.remarks.note("Corrected in the collection, and kept so", kept)
        elif "diagnosis" in changes and old["diagnosis"]:
            changed = f"{case_id} ({old['diagnosis']} to {changes['diagnosis']})"
            self.plan.remarks.note("Diagnoses that change", changed)
        return {} if old["corrected"] else changes

    @cached_property
    def _under_other_ids(self) -> dict[str, str]:
        """Stored pictures by digest, where no file of the folder has their id: renamed since."""
        planned = {case.source.id for case in self.plan.cases}
        return {
            case["picture"]["digest"]: case_id
            for case_id, case in self.stored.items()
            if case["picture"] and case_id not in planned
        }

    @contextmanager
    def _leaving_out(self, case: PlannedCase) -> Iterator[None]:
        """Name a case that is refused, and go on. What would befall all cases ends the import."""
        try:
            yield
        except CornerpointError as error:
            if type(error) is CornerpointError:
                self.failures.append(error)
            elif not isinstance(error, _REFUSALS):
                raise
            self.plan.remarks.leave_out(str(error), case.source.place)


def _outcome(old: Json | None, same: bool) -> Outcome:
    return Outcome.ADDED if old is None else Outcome.UPDATED if same else Outcome.REPLACED


def _differences(labels: Json, old: Json) -> Json:
    """Return those of `labels` that differ from the stored case's. Metadata is only added to."""
    changes = {}
    for key, value in labels.items():
        new = old[key] | value if key == "metadata" else value
        if new != old[key] and not (key == "diagnosis" and fold(new) == fold(old[key] or "")):
            changes[key] = new
    return changes
