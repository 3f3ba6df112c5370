"""Cases from photographs, and their pictures."""

from typing import Annotated, Any

from fastapi import Body, Path, Query, Response
from pydantic import Field

from cornerpoint.api.answers import Answer
from cornerpoint.api.bodies import FROM_JSON_TEXT, MULTIPART, File, text_field
from cornerpoint.api.parameters import (
    UNESCAPED,
    CaseId,
    CollectionName,
    TheCaller,
    TheService,
    example,
)
from cornerpoint.api.routing import needs, new_router
from cornerpoint.schemas.cases import Case, CaseLabels
from cornerpoint.schemas.fields import Diagnosis, LesionId, Metadata, Vectors
from cornerpoint.services import photographs
from cornerpoint.validation import Identifier, Input

router = new_router("Photographs")


class PhotographForm(CaseLabels):
    image: File
    """JPEG, PNG, TIFF, BMP, WebP or DICOM."""
    mask: File = b""
    """Without one, the lesion is found."""
    diagnosis: Annotated[Diagnosis, text_field("")] = None
    lesion_id: Annotated[LesionId, text_field("")] = None
    metadata: Annotated[Metadata | None, FROM_JSON_TEXT, text_field('{"age": 45}')] = None
    """JSON text."""
    vectors: Annotated[Vectors, FROM_JSON_TEXT, text_field("{}")] = Field(default_factory=dict)
    """JSON text: the collection's `extra` features."""


class MaskForm(Input):
    mask: File


def picture_answer(*media_types: str) -> dict[str, Any]:
    content: dict[str, Any] = {media_type: {} for media_type in media_types}
    return {"response_class": Response, "responses": {200: {"content": content}}}


@router.put(
    "/cases/{id}/image",
    response_model=Case,
    status_code=201,
    responses={200: {"model": Case, "description": "A retry, or replaced."}},
    openapi_extra=needs("write", "pictures"),
)
def put_image(
    service: TheService,
    caller: TheCaller,
    name: CollectionName,
    id: Annotated[Identifier, UNESCAPED, Path(openapi_examples=example("example-photograph"))],
    form: Annotated[PhotographForm, Body(media_type=MULTIPART)],
    replace: Annotated[bool, Query(description="Let another picture take this id.")] = False,
) -> Response:
    """Add a case from a photograph, which is stored without its EXIF or patient tags.

    Safe to retry: it keeps the labels and the mask that it omits. Another picture under the same
    id is a 409 unless `replace` is set.
    """
    case, created = photographs.put_image(
        service, caller.key, name, id, form.image, form.mask or None, form, form.vectors, replace
    )
    return Answer(case, 201 if created else 200)


@router.get(
    "/cases/{id}/image", **picture_answer("image/jpeg", "image/png"), openapi_extra=needs("search")
)
def read_image(service: TheService, name: CollectionName, id: CaseId) -> Response:
    """The photograph at full quality."""
    media_type, content = photographs.read_picture(service, name, id, "image")
    return Response(content, media_type=media_type)


@router.get("/cases/{id}/thumbnail", **picture_answer("image/jpeg"), openapi_extra=needs("search"))
def read_thumbnail(service: TheService, name: CollectionName, id: CaseId) -> Response:
    """A small copy of the photograph."""
    media_type, content = photographs.read_picture(service, name, id, "thumbnail")
    return Response(content, media_type=media_type)


@router.get(
    "/cases/{id}/mask", **picture_answer("image/png"), openapi_extra=needs("search", "pictures")
)
def read_mask(service: TheService, name: CollectionName, id: CaseId) -> Response:
    """The mask that the case was described with: a 0/255 PNG of the upright frame."""
    media_type, content = photographs.read_picture(service, name, id, "mask")
    return Response(content, media_type=media_type)


@router.put("/cases/{id}/mask", response_model=Case, openapi_extra=needs("write", "pictures"))
def put_mask(
    service: TheService,
    caller: TheCaller,
    name: CollectionName,
    id: CaseId,
    form: Annotated[MaskForm, Body(media_type=MULTIPART)],
) -> Response:
    """Correct the mask. The stored photograph is described again."""
    return Answer(photographs.put_mask(service, caller.key, name, id, form.mask))
