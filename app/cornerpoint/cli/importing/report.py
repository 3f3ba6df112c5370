"""What an import prints when it ends."""

from collections import Counter
from collections.abc import Iterable, Iterator

from cornerpoint.cli.importing.uploads import Outcome
from cornerpoint.client import Json
from cornerpoint.families import usual_family
from cornerpoint.ingest.plan import Plan
from cornerpoint.ingest.remarks import Remarks
from cornerpoint.validation import folded


def describe_plan(plan: Plan) -> Iterator[str]:
    if plan.diagrams:
        yield f"Found {_cases(len(plan.cases))} with diagrams: {', '.join(plan.diagrams.features)}."
    else:
        masks = sum(case.source.has_mask for case in plan.cases)
        yield f"Found {_cases(len(plan.cases))} with a photograph, {masks:,} with a mask too."
    diagnoses = Counter(case.labels.diagnosis for case in plan.cases)
    if set(diagnoses) - {None}:
        counts = (f"{name or '(none)'} {count:,}" for name, count in diagnoses.most_common())
        yield f"Diagnoses: {', '.join(counts)}."
    if keys := dict.fromkeys(key for case in plan.cases for key in case.labels.metadata):
        yield f"Metadata: {', '.join(keys)}."
    if patients := {case.labels.patient_id for case in plan.cases} - {None}:
        lesions = {(one.patient_id, one.lesion_id) for _, one in plan.cases if one.lesion_id}
        yield f"Patients: {len(patients):,}. Lesions with an id: {len(lesions):,}."
    has_lesions = any(case.labels.lesion_id for case in plan.cases)
    if set(diagnoses) - {None} and not (has_lesions or plan.diagrams):
        yield "No lesion ids (--lesion-column): each photograph counts as a lesion of its own."


def describe_unplaced(plan: Plan, placed: Json) -> Iterator[str]:
    """Name the diagnoses without a family. `placed` are the collection's, with their families."""
    known = {folded(name) for name, entry in placed.items() if entry["source"]}
    counts = Counter(filter(None, (case.labels.diagnosis for case in plan.cases)))
    unplaced = [name for name in counts if folded(name) not in known and not usual_family(name)]
    if unplaced:
        listed = ", ".join(f"{name} {counts[name]:,}" for name in sorted(unplaced))
        yield f"Diagnoses without a family, which `cornerpoint families` can give them: {listed}."


def describe_remarks(remarks: Remarks) -> Iterator[str]:
    """Everything that was left out is named, however long the list."""
    for sentence, names in list(remarks.noted.items()):
        yield f"{sentence.rstrip('.')}: {', '.join(sorted(names))}" if names else sentence
    for reason, names in list(remarks.left_out.items()):
        yield f"Left out {len(names):,}, {reason.rstrip('.')}:"
        yield from (f"  {name}" for name in sorted(names))


def summarize(collection: str, outcomes: Iterable[Outcome], left_out: int, dry_run: bool) -> str:
    counts = Counter(outcomes)
    shown = [kind for kind in Outcome if counts[kind] or kind is Outcome.ADDED]
    total = ", ".join([*(f"{counts[kind]:,} {kind}" for kind in shown), f"{left_out:,} left out"])
    if dry_run:
        return f"Dry run, nothing was sent. {collection} would have: {total}."
    return f"{collection}: {total}."


def _cases(count: int) -> str:
    return f"{count:,} case{'s' * (count != 1)}"
