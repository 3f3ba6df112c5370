"""Adding, reading, correcting and deleting cases."""

import base64
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import orjson

from cornerpoint import limits
from cornerpoint.arrays import Diagram
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.descriptor.vectors import describe, present_vectors, require_every_feature
from cornerpoint.errors import InvalidError, NotFoundError, located
from cornerpoint.schemas.cases import (
    BatchOutcome,
    Case,
    CaseBatch,
    CaseInput,
    CaseLabels,
    CasePage,
    Described,
)
from cornerpoint.services.cases.transaction import Draft, changing, no_such_case
from cornerpoint.services.runtime.service import Service, Target
from cornerpoint.storage import attachments, cases
from cornerpoint.storage.cases import CaseRecord


def put(
    service: Service, actor: str | None, name: str, case_id: str, case: CaseInput
) -> tuple[Case, bool]:
    """Return the stored case, and whether it is new."""
    if case.id not in {None, case_id}:
        raise InvalidError(f"id: the body says {case.id!r}, and the path {case_id!r}")
    target = service.target(name)
    records, created = _store(service, actor, target, [_drafted(target.features, case_id, case)])
    return shown(target.features, records[0]), created == 1


def put_many(service: Service, actor: str | None, name: str, batch: CaseBatch) -> BatchOutcome:
    target = service.target(name)
    target.features.require_id(batch.descriptor_id)
    refuse_repeated_ids(case.id for case in batch.cases)
    drafts = []
    for row, case in enumerate(batch.cases):
        with located(f"cases[{row}], id {case.id!r}"):
            drafts.append(_drafted(target.features, case.id, case))
    created = _store(service, actor, target, drafts)[1] if drafts else 0
    service.catch_up_soon(name)
    return {"created": created, "replaced": len(drafts) - created}


def read(service: Service, name: str, case_id: str) -> Case:
    target = service.target(name)
    return shown(target.features, stored_case(service, target, case_id))


def read_diagrams(service: Service, name: str, case_id: str) -> Mapping[str, Diagram]:
    target = service.target(name)
    with service.database.autocommit() as connection:
        found = dict(attachments.read_diagrams(connection, target.id, [case_id]))
    if not found:
        stored_case(service, target, case_id)
        raise NotFoundError(f"case {case_id!r} was stored as vectors, and has no diagrams")
    return found[case_id]


def page(
    service: Service,
    name: str,
    cursor: str | None,
    limit: int,
    diagnosis: str | None,
    lesion_id: str | None,
    with_vectors: bool,
) -> CasePage:
    target = service.target(name)
    with service.database.autocommit() as connection:
        records = cases.page(
            connection,
            target.id,
            _last_id(cursor or ""),
            limit + 1,
            diagnosis=diagnosis,
            lesion_id=lesion_id,
            with_vectors=with_vectors,
        )
    listed = [shown(target.features, record) for record in records[:limit]]
    last = base64.b16encode(listed[-1]["id"].encode()).decode() if len(records) > limit else None
    return {"cases": listed, "next_cursor": last}


def correct(
    service: Service, actor: str | None, name: str, case_id: str, labels: CaseLabels
) -> Case:
    target = service.target(name)
    with changing(service, target, actor, "correct case", [case_id]) as change:
        old = change.require(case_id)
        corrected = old.corrected or bool(labels.model_fields_set)
        record = relabeled(old, labels)._replace(corrected=corrected)
        (record,) = change.store([Draft(record)], {case_id: old})
    return shown(target.features, record)


def delete(service: Service, actor: str | None, name: str, case_id: str) -> None:
    with changing(service, service.target(name), actor, "delete case", [case_id]) as change:
        change.remove(case_id)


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
    sent = labels.model_fields_set
    metadata = orjson.dumps(labels.metadata or {}).decode()
    return record._replace(
        diagnosis=labels.diagnosis if "diagnosis" in sent else record.diagnosis,
        lesion_id=labels.lesion_id if "lesion_id" in sent else record.lesion_id,
        metadata=metadata if "metadata" in sent else record.metadata,
    )


def shown(features: FeatureSet, record: CaseRecord) -> Case:
    case: Case = {
        "id": record.id,
        "diagnosis": record.diagnosis,
        "lesion_id": record.lesion_id,
        "metadata": orjson.loads(record.metadata),
        "corrected": record.corrected,
        "has_diagrams": record.has_diagrams,
        "picture": orjson.loads(record.picture or "null"),
    }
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
    service: Service, actor: str | None, target: Target, drafts: Sequence[Draft]
) -> tuple[list[CaseRecord], int]:
    ids = [draft.record.id for draft in drafts]
    with changing(service, target, actor, "put cases", ids) as change:
        old = change.find(ids)
        records = change.store([_replacing(d, old.get(d.record.id)) for d in drafts], old)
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
