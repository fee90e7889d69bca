"""The base of the nodes that can be paused: ROS 2's managed nodes, which start themselves."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from lifecycle_msgs.srv import ChangeState
from pydantic import Field
from rclpy.lifecycle import LifecycleNode, TransitionCallbackReturn

from face3d.config.settings import Settings
from face3d_common.diagnostics import Diagnostics, Health
from face3d_common.node import Face3dNode, report
from face3d_common.scope import Scope


class LifecycleSettings(Settings):
    autostart: bool = Field(
        True, description="Configure and activate at the start; false leaves that to a manager."
    )


class ManagedNode(Face3dNode, LifecycleNode):  # type: ignore[misc]
    """What `configure` and `activate` put into their scope is undone by the opposite transition."""

    def __init__(self, name: str) -> None:
        super().__init__(name)
        self._autostart = self.parameters.read(LifecycleSettings).autostart
        self._scopes: list[Scope] = []  # none if unconfigured, one if inactive, two if active
        self._finalized = False
        self._failure: Exception | None = None
        self.cleanup.callback(self._leave, 0)
        (service,) = (each for each in self.services if each.srv_type is ChangeState)
        service.callback = partial(_refuse_invalid, service.callback)
        Diagnostics(self, self._health)

    def configure(self, scope: Scope) -> None:
        raise NotImplementedError

    def activate(self, scope: Scope) -> None:
        raise NotImplementedError

    def health(self) -> Health:
        """While it is active."""
        raise NotImplementedError

    def start(self) -> None:
        if self._autostart:
            for transition in (self.trigger_configure, self.trigger_activate):
                transition()
                if self._failure:
                    raise self._failure

    @contextmanager
    def interrupted(self) -> Iterator[None]:
        """Stop what `activate` began, and begin it again afterwards, with no change of state."""
        active = len(self._scopes) == 2
        self._leave(1)
        yield
        if active:
            self._enter(self.activate)

    def on_configure(self, _: Any) -> Any:
        return self._attempt(self._enter, self.configure)

    def on_activate(self, _: Any) -> Any:
        return self._attempt(self._enter, self.activate)

    def on_deactivate(self, _: Any) -> Any:
        return self._attempt(self._leave, 1)

    def on_cleanup(self, _: Any) -> Any:
        return self._attempt(self._leave, 0)

    def on_shutdown(self, _: Any) -> Any:
        self._finalized = True
        return self._attempt(self._leave, 0)

    def _enter(self, begin: Callable[[Scope], None]) -> None:
        self._scopes.append(Scope(self))
        try:
            begin(self._scopes[-1])
        except Exception:
            self._scopes.pop().close()
            raise

    def _leave(self, depth: int) -> None:
        while len(self._scopes) > depth:
            self._scopes.pop().close()

    def _attempt(self, step: Callable[[Any], None], argument: object) -> Any:
        """rclpy would drop an error without a word."""
        self._failure = None
        try:
            step(argument)
        except Exception as error:  # noqa: BLE001
            self._failure = error
            if self.executor:  # until it spins, `start` raises the error
                report(error)
            return TransitionCallbackReturn.FAILURE
        return TransitionCallbackReturn.SUCCESS

    def _health(self) -> Health:
        if len(self._scopes) == 2:
            return self.health()
        state = "finalized" if self._finalized else "inactive" if self._scopes else "unconfigured"
        return Health(state, error=str(self._failure) if self._failure else None)


def _refuse_invalid(change: Callable[[Any, Any], Any], request: Any, response: Any) -> Any:
    """rclpy raises for a transition's number that the state lacks, as for a second deactivate."""
    try:
        return change(request, response)
    except RuntimeError:
        return response
