"""`face3d.console.robot.Robot`, on the nodes' own topics and services."""

import math
from collections.abc import Callable
from datetime import UTC, datetime
from functools import partial
from typing import Any

from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState, GetState
from rcl_interfaces.srv import SetParameters
from rclpy.action import ActionClient
from rclpy.parameter import Parameter

from face3d.console.robot import Naming, RecentVisit, Stored, View, Why
from face3d.errors import Face3dError
from face3d.face import Candidate
from face3d_common.node import Face3dNode
from face3d_console.calls import Calls
from face3d_console.watch import Watch
from face3d_msgs.action import GuidedEnroll
from face3d_msgs.srv import Enroll, EnrollVisit, ExplainVisit, ListVisits


class RosRobot:
    def __init__(self, node: Face3dNode) -> None:
        self._enroll = node.create_client(Enroll, "face3d/enroll")
        self._list = node.create_client(ListVisits, "face3d/list_visits")
        self._explain = node.create_client(ExplainVisit, "face3d/explain_visit")
        self._enroll_visit = node.create_client(EnrollVisit, "face3d/enroll_visit")
        self._set = node.create_client(SetParameters, "recognizer/set_parameters")
        self._recognizer, self._driver = (
            (
                node.create_client(GetState, f"{name}/get_state"),
                node.create_client(ChangeState, f"{name}/change_state"),
            )
            for name in ("recognizer", "tof_driver")
        )
        self._calls, self._watch = Calls(node, pulse=self._recognizer[0]), Watch(node)
        self._turn = ActionClient(node, GuidedEnroll, "face3d/guided_enroll")
        node.cleanup.callback(self._turn.destroy)

    def view(self, after: int) -> View:
        return self._watch.view(after)

    def set_paused(self, paused: bool) -> None:
        self._bring(*self._recognizer, paused, "the recogniser")
        if self._driver[1].service_is_ready():  # a vendor's driver is left running
            self._bring(*self._driver, paused, "the camera")

    def _bring(self, get: Any, change: Any, paused: bool, what: str) -> None:
        step, goal = ("deactivate", "inactive") if paused else ("activate", "active")
        self._calls.call(change, transition=Transition(label=step))
        # That fails too if someone else came first, so only the state tells.
        if (state := self._calls.call(get).current_state.label) != goal:
            raise Face3dError(f"{what} is {state}, and did not {step}")

    def set_threshold(self, threshold: float) -> None:
        value = Parameter("decision.threshold", value=float(threshold)).to_parameter_msg()
        (answer,) = self._calls.call(self._set, parameters=[value]).results
        if not answer.successful:
            raise Face3dError(answer.reason)

    def enrol(self, face: str, naming: Naming) -> Stored:
        track = self._watch.track_of(face)
        return _stored(self._calls.call(self._enroll, track=track, duration=0.0, **_fields(naming)))

    def guide(self, face: str, naming: Naming, tell: Callable[[float, str], None]) -> Stored:
        calls, is_there, latest = self._calls, self._turn.server_is_ready, (0.0, "starting")

        def note(told: Any) -> None:
            nonlocal latest
            latest = told.feedback.progress, told.feedback.hint

        calls.find(is_there)
        goal = GuidedEnroll.Goal(track=self._watch.track_of(face), **_fields(naming))
        handle = calls.ask(partial(self._turn.send_goal_async, goal, note), is_there)
        if not handle.accepted:
            raise Face3dError("the recogniser did not take the request")
        ending = calls.send(handle.get_result_async, is_there)
        try:
            answer = calls.result(ending, is_there, lambda: tell(*latest))
        except Face3dError:
            # The turn may have been stored meanwhile, so its own answer has the last word.
            calls.ask(handle.cancel_goal_async, is_there)
            answer = calls.result(ending, is_there)
        return _stored(answer.result)

    def visits(self) -> list[RecentVisit]:
        return list(map(_visit, _successful(self._calls.call(self._list)).visits))

    def explain(self, visit: str) -> Why:
        why = _successful(self._calls.call(self._explain, id=visit))
        cues = dict(zip(why.cues, why.cue_scores, strict=True))
        candidates = [Candidate(c.name, c.score, cues, why.sample) for c in why.candidates[:1]]
        return Why(
            _visit(why.visit),
            why.reason,
            why.threshold,
            candidates + [Candidate(c.name, c.score) for c in why.candidates[1:]],
            why.sample_picture.tobytes(),
            None if math.isnan(why.residual) else why.residual,
            why.residual_picture.tobytes(),
        )

    def enrol_visit(self, visit: str, naming: Naming) -> Stored:
        return _stored(self._calls.call(self._enroll_visit, id=visit, **_fields(naming)))


def _fields(naming: Naming) -> dict[str, Any]:
    return {
        "name": naming.name,
        "spoken_name": naming.spoken,
        "expires": naming.expires,
        "force": naming.force,
    }


def _successful(answer: Any) -> Any:
    if not answer.success:
        raise Face3dError(answer.message)
    return answer


def _stored(answer: Any) -> Stored:
    return Stored(_successful(answer).samples, answer.message)


def _visit(visit: Any) -> RecentVisit:
    began, ended = (datetime.fromtimestamp(time.sec, UTC) for time in (visit.began, visit.ended))
    about = visit.status, visit.name, visit.person_id, visit.visitor
    return RecentVisit(visit.id, began, ended, *about, visit.thumbnail.tobytes())
