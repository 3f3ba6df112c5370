"""Making collections from an archive: all of them or none, and never over one that exists."""

from collections.abc import Callable, Iterable

from cornerpoint.errors import InvalidError
from cornerpoint.families import Families
from cornerpoint.services.backup.profile_rows import import_rows
from cornerpoint.services.backup.reading import ArchiveReader
from cornerpoint.services.backup.staging import Stage, staging
from cornerpoint.services.cases.families import edited
from cornerpoint.services.runtime.service import Service
from cornerpoint.storage import collections, statistics


def restore(
    service: Service,
    actor: str | None,
    pieces: Iterable[bytes],
    rename: str | None,
    permit: Callable[[str], None],
) -> list[str]:
    """Return the new collections' names. `permit` raises for a name that the caller may not use."""
    archive = ArchiveReader(pieces)
    if rename and len(archive.names) != 1:
        raise InvalidError(f"name: the archive holds {len(archive.names)} collections, not one")
    names = [rename] if rename else archive.names
    for name in names:
        permit(name)
    with staging(service, actor, "restore collection", names) as stages:
        for stage in stages:
            _restore(archive, stage)
        archive.finish()
    return names


def _restore(archive: ArchiveReader, stage: Stage) -> None:
    facts, features, calibration = archive.collection()
    measured = archive.statistics(facts)
    stage.erased = facts.erased
    stage.begin(features)
    stage.add(archive.cases(features, facts.case_count))
    taught = archive.profiles()
    with stage.writing() as connection:
        collections.change(
            connection,
            stage.id,
            calibration=calibration.dumps(),
            generation=facts.generation,
            changes_left=facts.changes_left,
            fits=facts.fits,
            families=edited(Families({}, {}), facts.families).dumps(),
        )
        for name, generation, numbers in measured:
            statistics.keep_first(connection, stage.id, name, generation, numbers)
        import_rows(connection, stage.id, features, taught)
