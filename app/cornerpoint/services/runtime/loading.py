"""What a process does with its database at the start."""

from contextlib import suppress

from cornerpoint.errors import NotFoundError, UnavailableError
from cornerpoint.services.backup.staging import sweep
from cornerpoint.services.runtime.service import Service


def load_collections(service: Service) -> None:
    """Bring every collection into memory. One that fails is tried again when it is asked for."""
    with suppress(UnavailableError):
        sweep(service.database, at_start=True)
        for name in service.names():
            with suppress(NotFoundError):
                service.view(name)
