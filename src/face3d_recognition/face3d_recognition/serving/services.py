"""The recogniser's services and its action. Their work runs beside the frame loop."""

from collections.abc import Callable
from functools import partial
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from face3d.enrolment.hints import Hint, Obstructed
from face3d.enrolment.merging import merge
from face3d.errors import Face3dError
from face3d.gallery.expiry import parse_expiry
from face3d_common.node import Face3dNode
from face3d_msgs import srv
from face3d_msgs.action import GuidedEnroll
from face3d_recognition.recognition import Recognition
from face3d_recognition.serving.live_enrolment import Entry, Stored
from face3d_recognition.serving.recent_visits import explain_visit, list_visits

Work = Callable[[Recognition, Any, Any], None]  # fills in the response to a request


class Services:
    def __init__(self, node: Face3dNode, loaded: Callable[[], Recognition]) -> None:
        self._node, self._loaded = node, loaded
        group = ReentrantCallbackGroup()
        for kind, name, work in (
            (srv.Enroll, "enroll", _enroll),
            (srv.EnrollVisit, "enroll_visit", _enroll_visit),
            (srv.ListVisits, "list_visits", list_visits),
            (srv.ExplainVisit, "explain_visit", explain_visit),
            (srv.RenamePerson, "rename_person", _rename),
            (srv.MergePeople, "merge_people", _merge),
            (srv.SetSpokenName, "set_spoken_name", _set_spoken_name),
            (srv.SetExpiry, "set_expiry", _set_expiry),
            (srv.RemovePerson, "remove_person", _remove),
            (srv.ListPeople, "list_people", _list),
        ):
            callback = partial(self._answer, work)
            node.create_service(kind, f"face3d/{name}", callback, callback_group=group)
        self._action = ActionServer(
            node,
            GuidedEnroll,
            "face3d/guided_enroll",
            self._execute,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=group,
        )

    async def _execute(self, handle: Any) -> Any:
        result = await self._answer(_guide, handle, GuidedEnroll.Result())
        if result.success:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result

    async def _answer(self, work: Work, request: Any, response: Any) -> Any:
        try:
            loaded = self._loaded()
            await self._node.off_thread(loaded.pool, partial(work, loaded, request, response))
            response.success = True
        except Face3dError as error:
            response.message = str(error)
            if isinstance(error, Obstructed) and hasattr(response, "hint_code"):
                response.hint_code = error.hint.code
        return response


def _enroll(loaded: Recognition, request: Any, response: Any) -> None:
    entry = _entry(request, request.replace)
    stored = loaded.enrolment.watch(entry, request.track, request.duration)
    _tell(stored, response)
    response.track = stored.track


def _enroll_visit(loaded: Recognition, request: Any, response: Any) -> None:
    _tell(loaded.enrolment.of_visit(_entry(request, False), request.id), response)


def _guide(loaded: Recognition, handle: Any, result: Any) -> None:
    def tell(hint: Hint, progress: float) -> None:
        handle.publish_feedback(
            GuidedEnroll.Feedback(hint=str(hint), hint_code=hint.code, progress=float(progress))
        )

    goal = handle.request
    stored = loaded.enrolment.guide(
        _entry(goal, goal.replace),
        goal.track,
        goal.timeout,
        tell,
        lambda: bool(handle.is_cancel_requested),
    )
    _tell(stored, result)
    result.track = stored.track


def _entry(request: Any, replace: bool) -> Entry:
    return Entry.checked(request.name, replace, request.force, request.spoken_name, request.expires)


def _tell(stored: Stored, response: Any) -> None:
    response.samples, response.message = stored.samples, stored.notes
    response.person_id = stored.person_id


def _rename(loaded: Recognition, request: Any, _: Any) -> None:
    loaded.pipeline.gallery.rename(request.name, request.new_name)


def _merge(loaded: Recognition, request: Any, _: Any) -> None:
    merge(loaded.pipeline, request.name, request.into, request.force)


def _set_spoken_name(loaded: Recognition, request: Any, _: Any) -> None:
    loaded.pipeline.gallery.set_spoken(request.name, request.spoken_name)


def _set_expiry(loaded: Recognition, request: Any, _: Any) -> None:
    loaded.pipeline.gallery.set_expiry(request.name, parse_expiry(request.expires))


def _remove(loaded: Recognition, request: Any, _: Any) -> None:
    loaded.pipeline.gallery.remove(request.name)


def _list(loaded: Recognition, _: Any, response: Any) -> None:
    for person in loaded.pipeline.gallery.people():
        response.names.append(person.name)
        response.ids.append(person.id)
        response.spoken_names.append(person.spoken)
        response.expires.append(person.expires.isoformat() if person.expires else "")
