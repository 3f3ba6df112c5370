"""An evaluation as one HTML file, with no script and nothing to fetch."""

from datetime import UTC, datetime

import jinja2

from cornerpoint.cli.scoring import tables
from cornerpoint.client import Json


def render(evaluation: Json) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    template = environment.get_template("report.html")
    return template.render(evaluation=evaluation, tables=tables, made=datetime.now(UTC))
