"""A collection that is being upgraded names the hidden one that will take its place."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("collections", sa.Column("successor", sa.Integer))
