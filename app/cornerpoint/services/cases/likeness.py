"""Which parts of two photographs made a preset's network find them alike."""

from cornerpoint.descriptor.vectors import require_preset
from cornerpoint.errors import InvalidError
from cornerpoint.imaging.backbone import FeatureMap
from cornerpoint.imaging.lesion import Lesion
from cornerpoint.schemas.outlines import LikenessMap, NetworkLikeness
from cornerpoint.services.cases.outlines import stored_lesion
from cornerpoint.services.runtime.service import Service, Target


def of_photograph(
    service: Service, name: str, image: bytes, mask: bytes | None, case_id: str
) -> NetworkLikeness:
    target = service.target(name)
    query = require_preset(target.features).read_lesion(image, mask)
    return _likeness(target, query, stored_lesion(service, target, case_id))


def of_case(service: Service, name: str, query_id: str, case_id: str) -> NetworkLikeness:
    target = service.target(name)
    return _likeness(target, *(stored_lesion(service, target, id) for id in (query_id, case_id)))


def _likeness(target: Target, query: Lesion, case: Lesion) -> NetworkLikeness:
    preset = require_preset(target.features)
    if preset.feature_map is None:
        raise InvalidError(
            f"the preset {preset.name!r} has no image network; `cornerpoint upgrade` gives it one"
        )
    ours, theirs = (preset.feature_map(lesion.pixels, lesion.mask) for lesion in (query, case))
    return {
        "similarity": float(ours.embedding @ theirs.embedding),
        "query": _placed(query, ours, theirs),
        "case": _placed(case, theirs, ours),
    }


def _placed(lesion: Lesion, own: FeatureMap, other: FeatureMap) -> LikenessMap:
    (height, width), (x, y, side) = lesion.mask.shape, own.window
    return {
        "left": (x + 0.5 - side / 2) / width,
        "top": (y + 0.5 - side / 2) / height,
        "width": side / width,
        "height": side / height,
        "cells": own.contributions(other).tolist(),
    }
