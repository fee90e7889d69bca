"""The services that show the last visits."""

import math
from typing import Any
from weakref import WeakKeyDictionary

from face3d.frame import Sample
from face3d.io.formats.png import encode_png
from face3d.pipeline.visits import Visit
from face3d.views.visit import explain, thumbnail
from face3d_common.messages import time_message
from face3d_msgs import msg
from face3d_recognition.convert import candidate_message
from face3d_recognition.recognition import Recognition

_THUMBNAILS: WeakKeyDictionary[Sample, bytes] = WeakKeyDictionary()  # each goes with its visit


def list_visits(loaded: Recognition, _: Any, response: Any) -> None:
    response.visits = [_message(visit, loaded) for visit in loaded.pipeline.recent()]


def explain_visit(loaded: Recognition, request: Any, response: Any) -> None:
    visit = loaded.pipeline.visit(request.id)
    face = visit.face
    response.visit = _message(visit, loaded)
    response.reason, response.threshold = face.reason, float(face.threshold)
    response.candidates = list(map(candidate_message, face.candidates))
    response.residual = math.nan
    if found := explain(loaded.pipeline.gallery, face):
        response.cues = list(found.candidate.cues)
        response.cue_scores = list(map(float, found.candidate.cues.values()))
        response.sample = int(found.candidate.sample or 0)
        response.sample_picture.frombytes(encode_png(found.matched))
        response.residual_picture.frombytes(encode_png(found.residual))
        if found.rms is not None:
            response.residual = float(found.rms)


def _message(visit: Visit, loaded: Recognition) -> Any:
    face = visit.face
    message = msg.Visit(
        id=visit.id,
        began=time_message(visit.began + loaded.clock_offset),
        ended=time_message(visit.ended + loaded.clock_offset),
        status=str(face.status),
        name=face.name or "",
        person_id=face.person_id,
        visitor=face.visitor,
    )
    if face.sample not in _THUMBNAILS:
        _THUMBNAILS[face.sample] = encode_png(thumbnail(face.sample))
    message.thumbnail.frombytes(_THUMBNAILS[face.sample])
    return message
