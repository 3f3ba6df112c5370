"""What a process does with its database at the start."""

from contextlib import suppress

from cornerpoint.errors import NotFoundError, UnavailableError
from cornerpoint.services.service import Service
from cornerpoint.services.staging import sweep


def load_collections(service: Service) -> None:
    """Bring every collection into memory. One that fails is tried again when it is asked for."""
    with suppress(UnavailableError):
        sweep(service.database, at_start=True)
        for name in service.names():
            with suppress(NotFoundError):
                service.view(name)
