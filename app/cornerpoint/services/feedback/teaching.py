"""Teaching a profile the votes on one query, at a cost that does not grow with its history."""

import hashlib
from collections.abc import Mapping

import numpy as np
from sqlalchemy import Connection

from cornerpoint.arrays import FloatArray
from cornerpoint.descriptor.distance import normalized
from cornerpoint.errors import NotFoundError
from cornerpoint.learning.pooling import FARTHEST_IN_SCALES
from cornerpoint.learning.votes import Likeness
from cornerpoint.schemas.feedback import Profile, Withdrawal
from cornerpoint.services.profiles import (
    locked,
    recounted,
    refitted,
    shown,
    untaught,
    weights_of,
    with_query,
    withdraw,
)
from cornerpoint.services.runtime.service import Service, View
from cornerpoint.services.search.queries import Question, resolve_query
from cornerpoint.storage import cases, changes, profiles
from cornerpoint.storage.profiles import ProfileRecord, VoteRecord

_STALE_SCALES = 2.0


def weights_before_votes(question: Question, name: str) -> FloatArray | None:
    """Return the profile's weights without its votes on this query, or None if it has none.

    Every round and every retry then starts from the weights that the first one did.
    """
    view = question.view
    with view.database.reading() as connection:
        name = profiles.spelling(connection, view.id, name)
        earlier = profiles.standing_votes(connection, view.id, name, _query_key(question))
        profile = profiles.find(connection, view.id, name) if earlier else None
    if profile is None:
        return None
    return weights_of(view, refitted(with_query(profile, view.features, earlier, sign=-1)))


def teach(
    question: Question, actor: str | None, name: str, votes: Mapping[str, Likeness]
) -> Profile:
    """Keep `votes`, by case id, and refit. Those that the profile has already change nothing."""
    view, usual, query = question.view, question.view.defaults.distance, _query_key(question)
    with locked(view, actor, name) as connection:
        name = profiles.spelling(connection, view.id, name)
        profile = profiles.find(connection, view.id, name) or untaught(
            name, usual.weights, usual.scales
        )
        earlier = profiles.standing_votes(connection, view.id, name, query)
        known = {vote.case_id: tuple(vote.likeness) for vote in earlier}
        changed = sorted(case_id for case_id in votes if known.get(case_id) != votes[case_id])
        if not changed:
            return shown(view, profile)

        step = profiles.last_step(connection, view.id, name) + 1
        new = [
            VoteRecord(step, case_id, query, question.case_id, None, votes[case_id], distances)
            for case_id, distances in zip(
                changed, _distances(connection, question, changed), strict=True
            )
        ]
        profile = _brought_up_to_date(connection, view, profile)
        replaced = [vote for vote in earlier if vote.case_id in changed]
        kept = [vote for vote in earlier if vote.case_id not in changed]
        profile = with_query(profile, view.features, earlier, sign=-1)
        profile = with_query(profile, view.features, kept + new)
        profile = refitted(profile._replace(steps=profile.steps + 1))

        profiles.save(connection, view.id, profile)
        profiles.replace_votes(connection, view.id, name, replaced, step)
        profiles.add_votes(connection, view.id, name, new)
        changes.record(connection, actor, "vote", view.name, [name])
    return shown(view, profile)


def take_back(
    service: Service, actor: str | None, collection: str, name: str, withdrawal: Withdrawal
) -> Profile:
    question = resolve_query(service.view(collection), withdrawal)
    return withdraw(question.view, actor, name, _query_key(question), withdrawal.ids)


def _brought_up_to_date(
    connection: Connection, view: View, profile: ProfileRecord
) -> ProfileRecord:
    """Make the collection's current weights the prior, and recount if its scales drifted far."""
    usual = view.defaults.distance
    drift = usual.scales / profile.scales
    if max(drift.max(), 1 / drift.min()) > _STALE_SCALES:
        history = profiles.history(connection, view.id, profile.name)
        profile = recounted(profile._replace(scales=usual.scales), view.features, history)
    return profile._replace(prior=normalized(usual.factors * profile.scales))


def _query_key(question: Question) -> str:
    if question.case_id is not None:
        subject = b"case " + question.case_id.encode()
    else:
        stored = question.row[: question.view.features.layout.width]
        subject = b"vectors " + question.present.tobytes() + stored.tobytes()
    return hashlib.sha256(subject).hexdigest()[:32]


def _distances(connection: Connection, question: Question, case_ids: list[str]) -> FloatArray:
    """Measure the cases as they are under the lock, and by the collection's own color metric."""
    view, usual = question.view, question.view.defaults.distance
    wanted = case_ids if question.case_id is None else [*case_ids, question.case_id]
    found = cases.find(connection, view.id, wanted)
    for case_id in wanted:
        if case_id not in found:
            raise NotFoundError(f"the case {case_id!r} has just been deleted from {view.name!r}")
    vectors = (found[case_id].vector for case_id in wanted)
    rows = view.features.indexed(cases.vector_rows(vectors, view.features.layout.width))
    query = question.row if question.case_id is None else rows[-1]
    distances = usual.per_feature(query, rows[: len(case_ids)]) * question.present
    capped: FloatArray = np.minimum(distances, FARTHEST_IN_SCALES * usual.scales)
    return capped
