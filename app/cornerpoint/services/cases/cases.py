"""Adding, reading, correcting and deleting cases."""

import base64
import hashlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import orjson

from cornerpoint import limits
from cornerpoint.arrays import Diagram
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.vectors import describe, present_vectors, require_every_feature
from cornerpoint.errors import InvalidError, NotFoundError, StaleError, located
from cornerpoint.families import Families
from cornerpoint.index.records import Labels
from cornerpoint.schemas.cases import (
    BatchOutcome,
    Case,
    CaseBatch,
    CaseInput,
    CaseLabels,
    CasePage,
    Described,
    ShownLabels,
)
from cornerpoint.services.cases.transaction import (
    Draft,
    Existing,
    changing,
    no_such_case,
)
from cornerpoint.services.runtime.service import Service, Target
from cornerpoint.storage import attachments, cases
from cornerpoint.storage.cases import CaseRecord, Listing

_LABELS = frozenset(CaseLabels.model_fields)


def put(
    service: Service,
    actor: str | None,
    name: str,
    case_id: str,
    case: CaseInput,
    existing: Existing = "change",
) -> tuple[Case, bool]:
    """Return the stored case, and whether it is new."""
    if case.id not in {None, case_id}:
        raise InvalidError(f"id: the body says {case.id!r}, and the path {case_id!r}")
    target = service.target(name)
    records, created = _store(
        service, actor, target, [_drafted(target.features, case_id, case)], existing
    )
    return shown(target, records[0]), created == 1


def put_many(
    service: Service, actor: str | None, name: str, batch: CaseBatch, existing: Existing = "change"
) -> BatchOutcome:
    target = service.target(name)
    target.features.require_id(batch.descriptor_id)
    refuse_repeated_ids(case.id for case in batch.cases)
    drafts = []
    for row, case in enumerate(batch.cases):
        with located(f"cases[{row}], id {case.id!r}"):
            drafts.append(_drafted(target.features, case.id, case))
    created = _store(service, actor, target, drafts, existing)[1] if drafts else 0
    service.catch_up_soon(name)
    return {"created": created, "replaced": len(drafts) - created}


def read(service: Service, name: str, case_id: str) -> Case:
    target = service.target(name)
    return shown(target, stored_case(service, target, case_id))


def read_diagrams(service: Service, name: str, case_id: str) -> Mapping[str, Diagram]:
    target = service.target(name)
    with service.database.autocommit() as connection:
        found = dict(attachments.read_diagrams(connection, target.id, [case_id]))
    if not found:
        stored_case(service, target, case_id)
        raise NotFoundError(f"case {case_id!r} was stored as vectors, and has no diagrams")
    return found[case_id]


def page(
    service: Service, name: str, cursor: str | None, limit: int, with_vectors: bool, **wanted: Any
) -> CasePage:
    """`wanted` are the fields of a `Listing`."""
    target, after = service.target(name), _last_id(cursor or "")
    with service.database.autocommit() as connection:
        records = cases.page(
            connection, target.id, after, limit + 1, Listing(**wanted), with_vectors=with_vectors
        )
    listed = [shown(target, record) for record in records[:limit]]
    last = base64.b16encode(listed[-1]["id"].encode()).decode() if len(records) > limit else None
    return {"cases": listed, "next_cursor": last}


def correct(
    service: Service,
    actor: str | None,
    name: str,
    case_id: str,
    labels: CaseLabels,
    if_version: str | None = None,
) -> Case:
    target = service.target(name)
    with changing(service, target, actor, "correct case", [case_id]) as change:
        old = change.require(case_id)
        require_version(old, if_version)
        corrected = old.corrected or bool(labels.model_fields_set)
        record = relabeled(old, labels)._replace(corrected=corrected)
        (record,) = change.store([Draft(record)], {case_id: old})
    return shown(target, record)


def vectors_of(service: Service, name: str, diagrams: Mapping[str, Diagram]) -> Described:
    features = service.target(name).features
    vectors = present_vectors(features, describe(features, diagrams, {}))
    return {"vectors": vectors, "descriptor_id": features.id}


def stored_case(service: Service, target: Target, case_id: str) -> CaseRecord:
    with service.database.autocommit() as connection:
        record = cases.find(connection, target.id, [case_id]).get(case_id)
    if record is None:
        raise no_such_case(target, case_id)
    return record


def refuse_repeated_ids(ids: Iterable[str]) -> None:
    for case_id, count in Counter(ids).most_common(1):
        if count > 1:
            raise InvalidError(f"cases: the id {case_id!r} comes {count} times")


def unlabeled(case_id: str, vector: bytes) -> CaseRecord:
    return CaseRecord(case_id, None, None, "{}", False, False, None, vector)


def relabeled(record: CaseRecord, labels: CaseLabels) -> CaseRecord:
    """Return `record` with the labels that were sent; it keeps the others."""
    sent = {name: getattr(labels, name) for name in _LABELS & labels.model_fields_set}
    if "metadata" in sent:
        sent["metadata"] = orjson.dumps(labels.metadata or {}).decode()
    return record._replace(**sent)


def version_of(record: CaseRecord) -> str:
    """A digest, not a counter, so that it stays the same through a restore or an upgrade."""
    facts = orjson.dumps([record.digest, *(getattr(record, name) for name in sorted(_LABELS))])
    return hashlib.blake2s(facts, digest_size=8).hexdigest()


def require_version(record: CaseRecord, version: str | None) -> None:
    if version not in (None, version_of(record)):
        raise StaleError(f"case {record.id!r} was changed after it was read; read it again")


def shown_labels(families: Families, case: Labels | CaseRecord) -> ShownLabels:
    family = families.of(case.diagnosis) if case.diagnosis else None
    return {
        "id": case.id,
        "diagnosis": case.diagnosis,
        "family": family.name if family else None,
        "nature": family.nature if family else None,
        "confirmed": case.confirmed,
        "patient_id": case.patient_id,
        "lesion_id": case.lesion_id,
        "taken": case.taken,
        "metadata": orjson.loads(case.metadata),
    }


def shown(target: Target, record: CaseRecord) -> Case:
    features = target.features
    case = cast(Case, shown_labels(target.families, record))
    case["version"] = version_of(record)
    case["corrected"], case["has_diagrams"] = record.corrected, record.has_diagrams
    case["picture"] = orjson.loads(record.picture or "null")
    if record.vector:
        row = cases.vector_rows([record.vector], features.layout.width)[0]
        case["vectors"] = features.vectors(row)
    return case


def _drafted(features: FeatureSet, case_id: str, case: CaseInput) -> Draft:
    features.require_id(case.descriptor_id)
    description = describe(features, case.diagrams, case.vectors)
    require_every_feature(features, description)
    record = relabeled(unlabeled(case_id, cases.vector_bytes(description.row)), case)
    return Draft(record._replace(has_diagrams=bool(case.diagrams)), case.diagrams)


def _store(
    service: Service, actor: str | None, target: Target, drafts: Sequence[Draft], existing: Existing
) -> tuple[list[CaseRecord], int]:
    ids = [draft.record.id for draft in drafts]
    with changing(service, target, actor, "put cases", ids) as change:
        old = change.find(ids)
        records = change.store([_replacing(d, old.get(d.record.id)) for d in drafts], old, existing)
    return records, len(ids) - len(old)


def _replacing(draft: Draft, old: CaseRecord | None) -> Draft:
    """A case that is sent back with the vectors that it has loses no picture and no diagram."""
    new = draft.record
    if old is None:
        return draft
    if new.vector != old.vector or (draft.diagrams and not old.picture):
        still_corrected = old.corrected and new.diagnosis == old.diagnosis
        return draft._replace(record=new._replace(corrected=still_corrected))
    corrected = old.corrected or (old.diagnosis not in {None, new.diagnosis})
    kept = new._replace(has_diagrams=old.has_diagrams, picture=old.picture, corrected=corrected)
    return Draft(kept)


def _last_id(cursor: str) -> str:
    try:
        last = base64.b16decode(cursor).decode()
    except ValueError:
        last = "\0"
    if "\0" in last or len(last) > limits.TEXT_LENGTH:
        raise InvalidError("cursor: send the next_cursor of the page before, as it is")
    return last
