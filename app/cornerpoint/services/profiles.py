"""Clinicians' profiles: the weights that follow from their votes; reading, undoing, deleting."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import numpy as np
from sqlalchemy import Connection

from cornerpoint.arrays import FloatArray
from cornerpoint.descriptor.distance import normalized
from cornerpoint.descriptor.features import FeatureSet
from cornerpoint.errors import ConflictError, NotFoundError
from cornerpoint.learning.pooling import moments, pooled_weights
from cornerpoint.learning.votes import Votes
from cornerpoint.schemas.feedback import Profile
from cornerpoint.services.keys import require_teacher
from cornerpoint.services.runtime.service import Service, Target, View, current
from cornerpoint.storage import changes, collections, profiles
from cornerpoint.storage.profiles import ProfileRecord, VoteRecord


def profile_weights(view: View, name: str) -> FloatArray:
    """Return shape (features,). Until feedback has taught it, it has the collection's weights."""
    with view.database.autocommit() as connection:
        factors = profiles.factors(connection, view.id, name)
        if factors is None:
            name = profiles.spelling(connection, view.id, name)
            factors = profiles.factors(connection, view.id, name)
    return view.defaults.distance.weights if factors is None else _weights(view, factors)


def weights_of(view: View, profile: ProfileRecord) -> FloatArray:
    return _weights(view, profile.factors) if profile.votes else view.defaults.distance.weights


def read(service: Service, collection: str, name: str) -> Profile:
    view = service.view(collection)
    with view.database.autocommit() as connection:
        return shown(view, _required(connection, view, name))


def every(service: Service, collection: str) -> list[Profile]:
    view = service.view(collection)
    with view.database.reading() as connection:
        names = profiles.names(connection, view.id)
        return [shown(view, _required(connection, view, name)) for name in names]


def undo(service: Service, actor: str | None, collection: str, name: str) -> Profile:
    view = service.view(collection)
    with locked(view, actor, name) as connection:
        profile = _required(connection, view, name)
        name = profile.name
        if not profile.steps:
            raise ConflictError(f"the profile {name!r} has no votes to take back")
        step = profiles.last_step(connection, view.id, name)
        profiles.remove_step(connection, view.id, name, step)
        profile = _rebuild(connection, view.id, view.features, profile)
        changes.record(connection, actor, "undo votes", collection, [name])
    return shown(view, profile)


def withdraw(
    view: View, actor: str | None, name: str, query: str, case_ids: Sequence[str] | None
) -> Profile:
    """Forget the votes on one query, for these cases or all, as if they had never been given."""
    with locked(view, actor, name) as connection:
        profile = _required(connection, view, name)
        if profiles.remove_votes_on(connection, view.id, profile.name, query, case_ids):
            profile = _rebuild(connection, view.id, view.features, profile)
            changes.record(connection, actor, "withdraw votes", view.name, [profile.name])
    return shown(view, profile)


def remove(service: Service, actor: str | None, collection: str, name: str) -> None:
    view = service.view(collection)
    with locked(view, actor, name) as connection:
        name = _required(connection, view, name).name
        profiles.remove(connection, view.id, name)
        changes.record(connection, actor, "delete profile", collection, [name])
    view.database.scrub()


def forget_cases(connection: Connection, target: Target, case_ids: Sequence[str]) -> None:
    """Take out the votes of cases that are about to be deleted, or to get other vectors."""
    for name in profiles.remove_votes_of(connection, target.id, case_ids) if case_ids else ():
        if profile := profiles.find(connection, target.id, name):
            _rebuild(connection, target.id, target.features, profile)


def shown(view: View, profile: ProfileRecord) -> Profile:
    return {
        "name": profile.name,
        "weights": view.features.named(weights_of(view, profile)),
        "votes": profile.votes,
        "queries": profile.queries,
        "steps": profile.steps,
    }


@contextmanager
def locked(view: View, actor: str | None, name: str) -> Iterator[Connection]:
    """Change a profile, if `actor` may, while no other vote or change of a case comes between."""
    with view.database.writing() as connection:
        current(collections.lock(connection, view.id))
        require_teacher(connection, actor, view.name, name)
        yield connection


def untaught(name: str, prior: FloatArray, scales: FloatArray) -> ProfileRecord:
    sums = np.zeros((len(prior), len(prior) + 1))
    return ProfileRecord(name, 0, 0, 0, prior / scales, prior, scales, sums)


def with_query(
    profile: ProfileRecord, features: FeatureSet, votes: Sequence[VoteRecord], sign: int = 1
) -> ProfileRecord:
    """Add the standing `votes` of one query to the sums, or with `sign` −1 take them out."""
    if not votes:
        return profile
    distances = np.array([vote.distances for vote in votes]) / profile.scales
    added = moments(distances, Votes.on(features, [vote.likeness for vote in votes]))
    return profile._replace(
        votes=profile.votes + sign * len(votes),
        queries=profile.queries + sign,
        sums=profile.sums + sign * added,
    )


def recounted(
    profile: ProfileRecord, features: FeatureSet, history: Sequence[VoteRecord]
) -> ProfileRecord:
    """Sum `history` from nothing, so that no vote outside it leaves even a rounding error."""
    by_query = defaultdict(list)
    for vote in history:
        if vote.replaced_in is None:
            by_query[vote.query].append(vote)
    counted = untaught(profile.name, profile.prior, profile.scales)
    for votes in by_query.values():
        counted = with_query(counted, features, votes)
    return counted._replace(steps=len({vote.step for vote in history}))


def refitted(profile: ProfileRecord) -> ProfileRecord:
    contrasts = profile.votes - profile.queries
    weights = pooled_weights(profile.sums, contrasts, profile.prior)
    return profile._replace(factors=weights / profile.scales)


def _weights(view: View, factors: FloatArray) -> FloatArray:
    """A profile keeps weight ÷ scale, so that new scales leave its effect as it was."""
    return normalized(factors * view.defaults.distance.scales)


def _required(connection: Connection, view: View, name: str) -> ProfileRecord:
    profile = profiles.find(connection, view.id, profiles.spelling(connection, view.id, name))
    if profile is None:
        raise NotFoundError(f"there is no profile {name!r} in {view.name!r}")
    return profile


def _rebuild(
    connection: Connection, collection_id: int, features: FeatureSet, profile: ProfileRecord
) -> ProfileRecord:
    history = profiles.history(connection, collection_id, profile.name)
    rebuilt = refitted(recounted(profile, features, history))
    profiles.save(connection, collection_id, rebuilt)
    return rebuilt
