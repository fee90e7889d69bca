"""The nodes of one launch file, which stop together and stop nothing else.

The file may be part of a robot's launch, so nothing here shuts launch down or raises into it.
"""

from typing import Any

from launch.actions import EmitEvent, RegisterEventHandler
from launch.event_handlers import OnShutdown
from launch.events.process import ShutdownProcess
from launch.logging import get_logger
from launch_ros.actions import Node

_BAD_INPUT = 2


class Crew:
    def __init__(self) -> None:
        self.stopped = False

    def stop(self, failure: str = "") -> list[Any]:
        """Actions that end every member. With nothing else running, launch then ends by itself."""
        if self.stopped:
            return []
        self.stopped = True
        ending = EmitEvent(event=ShutdownProcess(process_matcher=self._has))
        if not failure:
            return [ending]
        get_logger("face3d").error(f"{failure}; face3d's nodes are stopped")

        def set_status(event: Any, context: Any) -> None:
            # An error in its loop makes launch exit 1. Raising one would skip others' handlers.
            if not event.due_to_sigint:
                context.asyncio_loop.call_exception_handler({"message": f"face3d: {failure}"})

        return [ending, RegisterEventHandler(OnShutdown(on_shutdown=set_status))]

    def _has(self, action: Any) -> bool:
        return isinstance(action, Member) and action.crew is self


class Member(Node):  # type: ignore[misc]
    """It is respawned, unless its input is bad or it runs `once`: then its crew ends with it."""

    crew: Crew

    def __init__(self, executable: str, once: bool, **options: Any) -> None:
        super().__init__(
            executable=executable,
            respawn=not once,
            respawn_delay=2.0,
            on_exit=self._exited,
            **options,
        )
        self._program, self._once = executable, once

    def execute(self, context: Any) -> Any:
        try:
            return None if self.crew.stopped else super().execute(context)
        except Exception as error:  # noqa: BLE001 (a bad namespace, a missing package, ...)
            return self.crew.stop(f"{self._program} cannot start: {error}")

    def _exited(self, event: Any, context: Any) -> list[Any]:
        if context.is_shutdown or not (self._once or event.returncode == _BAD_INPUT):
            return []
        code = event.returncode
        return self.crew.stop(f"{self._program} ended with code {code}" if code else "")
