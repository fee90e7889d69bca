"""The recogniser's services and its action. Their work runs beside the frame loop."""

from collections.abc import Callable
from typing import Any

from rclpy.action import ActionServer, CancelResponse
from rclpy.callback_groups import ReentrantCallbackGroup

from face3d.errors import Face3dError
from face3d_common.node import Face3dNode
from face3d_msgs.action import GuidedEnroll
from face3d_msgs.srv import Enroll, ListPeople, RemovePerson
from face3d_recognition.recognition import Recognition


class Services:
    def __init__(self, node: Face3dNode, loaded: Callable[[], Recognition]) -> None:
        self._node, self._loaded = node, loaded
        group = ReentrantCallbackGroup()
        for kind, name, callback in (
            (Enroll, "face3d/enroll", self._enroll),
            (RemovePerson, "face3d/remove_person", self._remove),
            (ListPeople, "face3d/list_people", self._list),
        ):
            node.create_service(kind, name, callback, callback_group=group)
        self._action = ActionServer(
            node,
            GuidedEnroll,
            "face3d/guided_enroll",
            self._guide,
            cancel_callback=lambda _: CancelResponse.ACCEPT,
            callback_group=group,
        )

    async def _enroll(self, request: Any, response: Any) -> Any:
        def work(loaded: Recognition) -> None:
            response.samples, response.message = loaded.enrolment.watch(
                request.name, request.duration, request.replace, request.force
            )

        return await self._answer(work, response)

    async def _remove(self, request: Any, response: Any) -> Any:
        return await self._answer(
            lambda loaded: loaded.pipeline.gallery.remove(request.name), response
        )

    async def _list(self, _: Any, response: Any) -> Any:
        return await self._answer(
            lambda loaded: response.names.extend(loaded.pipeline.gallery.names()), response
        )

    async def _guide(self, handle: Any) -> Any:
        goal, result = handle.request, GuidedEnroll.Result()

        def tell(hint: str, progress: float) -> None:
            handle.publish_feedback(GuidedEnroll.Feedback(hint=str(hint), progress=float(progress)))

        def work(loaded: Recognition) -> None:
            result.samples, result.message = loaded.enrolment.guide(
                goal.name,
                goal.timeout,
                goal.replace,
                goal.force,
                tell,
                lambda: bool(handle.is_cancel_requested),
            )

        await self._answer(work, result)
        if result.success:
            handle.succeed()
        elif handle.is_cancel_requested:
            handle.canceled()
        else:
            handle.abort()
        return result

    async def _answer(self, work: Callable[[Recognition], object], response: Any) -> Any:
        try:
            loaded = self._loaded()
            await self._node.off_thread(loaded.pool, lambda: work(loaded))
            response.success = True
        except Face3dError as error:
            response.message = str(error)
        return response
