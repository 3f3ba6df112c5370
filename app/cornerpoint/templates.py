"""How every HTML report is rendered: users' text is escaped, and a missing name is an error."""

import jinja2


def template_environment(package: str) -> jinja2.Environment:
    """Return an environment for the templates that lie in `package`."""
    return jinja2.Environment(
        loader=jinja2.PackageLoader(package, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
