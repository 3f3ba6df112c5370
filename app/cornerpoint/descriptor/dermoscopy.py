"""The default descriptor: the papers' features, and ours."""

from dataclasses import replace

from cornerpoint.descriptor.published import PUBLISHED

DERMOSCOPY = replace(
    PUBLISHED, diagrams=tuple(replace(diagram, summary=True) for diagram in PUBLISHED.diagrams)
)
