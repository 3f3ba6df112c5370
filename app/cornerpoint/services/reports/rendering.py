"""A search as one HTML file, with no script and nothing to fetch."""

import base64
import io
from collections.abc import Mapping
from datetime import datetime
from functools import cache
from importlib.metadata import version
from typing import NamedTuple

import jinja2
from PIL import Image

from cornerpoint.imaging.lesion import Lesion
from cornerpoint.imaging.outlines import outline_of
from cornerpoint.schemas.cases import Case, Picture
from cornerpoint.schemas.collections import Collection
from cornerpoint.schemas.reports import ReportQuery
from cornerpoint.schemas.search import Result
from cornerpoint.services.reports import wording
from cornerpoint.shares import percent
from cornerpoint.templates import template_environment


class Report(NamedTuple):
    made: datetime
    collection: Collection
    query: ReportQuery
    result: Result
    case: Case | None
    """The query, if it is a stored case."""
    lesion: Lesion | None
    picture: Picture | None
    """With `lesion`, the query's photograph."""
    thumbnails: Mapping[str, bytes]
    """A JPEG for each neighbor that has one."""


def render(report: Report) -> str:
    return _template().render(report._asdict(), version=version("cornerpoint"), wording=wording)


@cache
def _template() -> jinja2.Template:
    environment = template_environment(__package__)
    environment.filters |= {"jpeg": _jpeg, "embedded": _embedded, "path": _path, "percent": percent}
    return environment.get_template("report.html")


def _jpeg(lesion: Lesion) -> bytes:
    """Made from the pixels, so that none of the file's tags come along."""
    file = io.BytesIO()
    Image.fromarray(lesion.pixels).save(file, "JPEG", quality=90)
    return file.getvalue()


def _embedded(jpeg: bytes) -> str:
    return f"data:image/jpeg;base64,{base64.b64encode(jpeg).decode()}"


def _path(lesion: Lesion) -> str:
    """Return the outline as an SVG path, in the lesion's pixels."""
    polygons = (polygon * lesion.mask.shape[::-1] for polygon in outline_of(lesion.mask))
    return "".join(f"M{' '.join(f'{x:.1f},{y:.1f}' for x, y in one)}Z" for one in polygons)
