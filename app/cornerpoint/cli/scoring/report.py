"""An evaluation as one HTML file, with no script and nothing to fetch."""

import base64
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime

from cornerpoint.cli.scoring import tables
from cornerpoint.client import Client, Json
from cornerpoint.errors import NotFoundError
from cornerpoint.templates import template_environment


def thumbnails_of_missed(client: Client, evaluation: Json) -> dict[tuple[str, str], str]:
    """Return, in Base64 by collection and id, those of the missed melanomas and their nearest."""
    asking, missed = evaluation["collection"], evaluation["missed"]["cases"]
    answering = evaluation["against"] or asking
    wanted = {(asking, case["id"]) for case in missed}
    wanted |= {(answering, near["id"]) for case in missed for near in case["nearest"]}
    thumbnails = {}
    for collection, case_id in wanted:
        with suppress(NotFoundError):  # It was stored without a photograph.
            jpeg = client.picture(collection, case_id, "thumbnail")
            thumbnails[collection, case_id] = base64.b64encode(jpeg).decode()
    return thumbnails


def render(evaluation: Json, thumbnails: Mapping[tuple[str, str], str]) -> str:
    template = template_environment(__package__).get_template("report.html")
    return template.render(
        evaluation=evaluation, thumbnails=thumbnails, tables=tables, made=datetime.now(UTC)
    )
