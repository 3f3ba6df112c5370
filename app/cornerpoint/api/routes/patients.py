"""Erasing patients and cases, and asking who opened them."""

from typing import Annotated

from fastapi import Path, Query, Response

from cornerpoint.api.access import require_collection
from cornerpoint.api.bodies import json_body
from cornerpoint.api.parameters import UNESCAPED, CollectionName, TheCaller, TheService, example
from cornerpoint.api.responses import Answer
from cornerpoint.api.routing import needs, new_router
from cornerpoint.schemas.fields import Patient
from cornerpoint.schemas.patients import (
    Accesses,
    Candidates,
    CaseErasure,
    ErasedCandidates,
    Erasure,
)
from cornerpoint.services import accesses
from cornerpoint.services.cases import erasure
from cornerpoint.services.keys import Caller
from cornerpoint.services.runtime.service import Service
from cornerpoint.validation import Name, Text

router = new_router("Patients", prefix="/v1")

EXAMPLE_PATIENT = "patient-1"
_Within = Annotated[list[Name] | None, Query(description="By default all that the key may write.")]
_DryRun = Annotated[
    bool, Query(description="Only say what would go.", openapi_examples=example(True))
]


@router.delete("/patients/{id}", response_model=Erasure, openapi_extra=needs("write", "writes"))
def erase_patient(
    service: TheService,
    caller: TheCaller,
    id: Annotated[Patient, UNESCAPED, Path(openapi_examples=example(EXAMPLE_PATIENT))],
    collection: _Within = None,
    dry_run: _DryRun = False,
) -> Response:
    """Erase a patient's cases, with their pictures and votes, from every collection or from none.

    Later imports leave them out. Only keyed hashes are kept for that.
    """
    scope = _scope(service, caller, collection)
    return Answer(erasure.erase_patient(service, caller.key, scope, id, dry_run))


@router.post("/erase", response_model=Erasure, openapi_extra=needs("write", "writes"))
def erase_cases(
    service: TheService,
    caller: TheCaller,
    cases: Annotated[CaseErasure, json_body(example({"ids": ["synthetic-003"]}))],
    collection: _Within = None,
    dry_run: _DryRun = False,
) -> Response:
    """Erase cases by id, as a patient's are. An id that means different cases is a 409."""
    scope = _scope(service, caller, collection)
    return Answer(erasure.erase_cases(service, caller.key, scope, cases.ids, dry_run))


@router.post(
    "/collections/{name}/erased", response_model=ErasedCandidates, openapi_extra=needs("write")
)
def find_erased(
    service: TheService,
    name: CollectionName,
    asked: Annotated[Candidates, json_body(example({"cases": [{"id": "example-case"}]}))],
) -> Response:
    """Which of the cases that an import is about to add were erased. Storing one brings it back.

    The collection need not exist yet.
    """
    return Answer({"erased": erasure.erased_among(service, name, asked.cases)})


@router.get("/accesses", response_model=Accesses, openapi_extra=needs("admin", "comparisons"))
def list_accesses(
    service: TheService,
    caller: TheCaller,
    patient_id: Annotated[Patient | None, Query(openapi_examples=example(EXAMPLE_PATIENT))] = None,
    case_id: Text | None = None,
    before: Annotated[int, Query(ge=0, lt=2**63, description="An access's number.")] = 2**53,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
) -> Response:
    """Who opened a patient's cases or pictures, or one case's, and when; the latest first."""
    return Answer(accesses.of(service, caller.collections, patient_id, case_id, before, limit))


def _scope(service: Service, caller: Caller, named: list[str] | None) -> erasure.Scope:
    for name in named or ():
        require_collection(caller, name)
        service.target(name)  # A misspelled name must not pass for an erasure from it.
    return named or caller.collections
