"""Moving a collection to another preset in place."""

from typing import Annotated

from fastapi import Query, Response

from cornerpoint.api.parameters import CollectionName, TheCaller, TheService
from cornerpoint.api.responses import Answer
from cornerpoint.api.routing import COLLECTION, needs, new_router
from cornerpoint.schemas.collections import Upgrade
from cornerpoint.services.upgrade import upgrading
from cornerpoint.validation import Name

router = new_router("Upgrade", prefix=f"{COLLECTION}/upgrade")

PresetName = Annotated[Name | None, Query(description="By default the one that `{}` means.")]


@router.get("", response_model=Upgrade, openapi_extra=needs("admin"))
def read_upgrade(service: TheService, name: CollectionName, preset: PresetName = None) -> Response:
    """How far an upgrade has come, and which cases stand in its way. Nothing is changed."""
    return Answer(upgrading.status(service, name, preset))


@router.post("", response_model=Upgrade, openapi_extra=needs("admin", "backups"))
def upgrade_collection(
    service: TheService, caller: TheCaller, name: CollectionName, preset: PresetName = None
) -> Response:
    """Describe the collection's photographs under another preset, for a few seconds.

    Repeat it until `finished`. Until then the collection answers and takes writes as before.
    """
    return Answer(upgrading.step(service, caller.key, name, preset))


@router.delete("", status_code=204, openapi_extra=needs("admin", "backups"))
def cancel_upgrade(service: TheService, caller: TheCaller, name: CollectionName) -> None:
    """Discard the work of an unfinished upgrade."""
    upgrading.cancel(service, caller.key, name)
