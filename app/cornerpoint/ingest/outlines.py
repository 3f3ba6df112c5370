"""Which photograph each annotation belongs to, and which of its shapes outline the lesion."""

import posixpath
import re
from collections import defaultdict
from pathlib import Path, PurePath

from cornerpoint.errors import CornerpointError
from cornerpoint.ingest.annotations import SUFFIXES, Annotation, read_annotations
from cornerpoint.ingest.drawings import Drawing
from cornerpoint.ingest.folders import Source, closest
from cornerpoint.ingest.matching import Names
from cornerpoint.ingest.remarks import Remarks
from cornerpoint.ingest.text import squeeze, visible

_NO_LESION = re.compile(
    r"background|bg|ignored?|void|unlabell?ed|(normal|healthy)?skin|hairs?|rulers?|scale(bar)?|"
    r"ink|pen|(ink|pen|skin)?mark(er|ing)?s?|(air|gel)?bubbles?|gel|art[ei]facts?|stickers?|"
    r"reflections?|glare|vignette|darkcorners?|frame|lens"
)


def attach_outlines(
    sources: list[Source], files: dict[PurePath, Path], remarks: Remarks
) -> set[PurePath]:
    """Give a drawing to each photograph without a mask file. Return the files that were read."""
    places = [place for place in files if place.suffix.lower() in SUFFIXES]
    names = Names(sources if places else [])
    read, found = set(), defaultdict(list)
    for place in places:
        try:
            annotations = read_annotations(files[place])
        except CornerpointError as error:
            remarks.leave_out("not readable as annotations", f"{place} ({error})")
            annotations = []
        if annotations is not None:
            read.add(place)
            for annotation in annotations:
                owners = _owners(place, annotation, names, is_alone=len(annotations) == 1)
                if len(owners) == 1:
                    found[owners[0].id].append((place, annotation))
                elif annotation.shapes:
                    reason = "that fit several photographs" if owners else "without a photograph"
                    remarks.leave_out(f"annotations {reason}", f"{annotation.picture} ({place})")

    labels: dict[bool, set[str]] = defaultdict(set)
    for source in sources:
        if "mask" in source.files:
            continue
        drawings = {}
        for place, annotation in found[source.id]:
            outlines = [(label, shape) for label, shape in annotation.shapes if shape]
            for label, _ in outlines:
                labels[_is_lesion(label)].add(visible(label))
            if shapes := [shape for label, shape in outlines if _is_lesion(label)]:
                drawings[place] = Drawing(annotation.size, shapes)
        # What lies beside the photograph is the tool's own file, and the rest are exports of it.
        beside = [
            place for place in drawings if place.with_suffix("") == source.place.with_suffix("")
        ]
        rivals = [drawings[place] for place in beside or drawings]
        if any(other != rivals[0] for other in rivals):
            for place in drawings:
                remarks.leave_out(
                    "annotations of a photograph that has several", f"{source.id} ({place})"
                )
        elif rivals:
            source.drawing = rivals[0]
        elif any(annotation.shapes for _, annotation in found[source.id]):
            remarks.note("Annotated without an outline of the lesion, which is found", source.id)
    for is_lesion, names_used in labels.items():
        sentence = "count as the lesion" if is_lesion else "are no part of the lesion"
        remarks.note(f"Outlines with these labels {sentence}", *map(repr, names_used))
    return read


def _is_lesion(label: str) -> bool:
    return not _NO_LESION.fullmatch(squeeze(label))


def _owners(place: PurePath, annotation: Annotation, names: Names, is_alone: bool) -> list[Source]:
    """The file's own name goes first: renaming a picture leaves the old name inside."""
    name = visible(annotation.picture).replace("\\", "/")
    beside = [visible(place.with_suffix("").as_posix())] * is_alone
    within = posixpath.normpath(f"{place.parent.as_posix()}/{name}")
    tries = [*beside, within, name, posixpath.basename(name), *[place.stem] * is_alone]
    return closest(place, next(filter(None, map(names.loosely, tries)), []))
