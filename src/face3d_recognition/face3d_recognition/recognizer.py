"""The recogniser node: camera topics in, faces and events out."""

import gc
from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

from face3d.config import LIVE, Config
from face3d.errors import Face3dError
from face3d.memory import share_one_heap
from face3d_common.diagnostics import Health
from face3d_common.lifecycle import ManagedNode
from face3d_common.node import run
from face3d_common.parameters import Changeable
from face3d_common.scope import Scope
from face3d_recognition.settings import CHANGEABLE, RecognizerSettings

if TYPE_CHECKING:
    from face3d_recognition.recognition import Recognition
    from face3d_recognition.serving.services import Services


class Recognizer(ManagedNode):
    """Configured, it has its networks, its gallery and its services. Active, it takes frames."""

    def __init__(self) -> None:
        super().__init__("recognizer")
        self._recognition: Recognition | None = None
        self._served: Services | None = None
        self._settings = settings = self.parameters.read(
            RecognizerSettings, Changeable(CHANGEABLE, self._change_settings)
        )
        self._config = self.parameters.read_config(
            changeable=Changeable([f"{group}.*" for group in LIVE], self._change_config)
        )
        if settings.refresh and settings.read_only:
            raise Face3dError("refresh changes the gallery, so it cannot go with read_only")
        if settings.refresh and self._config.sensor.input == "color":
            raise Face3dError("refresh needs faces that depth has verified, so not input color")

    def configure(self, scope: Scope) -> None:
        recognition, services = _import_library()
        self._recognition = recognition(scope, self._config, lambda: self._settings)
        scope.cleanup.callback(self._unload)
        # Only now, so that their presence means "ready". They stay, for calls that are under way.
        self._served = self._served or services(self, self._loaded)

    def activate(self, scope: Scope) -> None:
        self._loaded().watch(scope)

    def health(self) -> Health:
        return self._loaded().health()

    def _loaded(self) -> "Recognition":
        if self._recognition is None:
            raise Face3dError("the recogniser is not configured: see ros2 lifecycle")
        return self._recognition

    def _unload(self) -> None:
        self._recognition = None

    def _change_settings(self, settings: RecognizerSettings, _: Collection[str]) -> None:
        self._settings = settings

    def _change_config(self, config: Config, _: Collection[str]) -> None:
        if self._recognition:
            self._recognition.change(config)
        self._config = config


@cache
def _import_library() -> tuple[type["Recognition"], type["Services"]]:
    """Most of the start, so it waits until the parameters are checked and discovery is under way.

    The collector would walk all these modules' objects again and again, now and between frames.
    """
    gc.disable()
    try:
        from face3d_recognition.recognition import Recognition
        from face3d_recognition.serving.services import Services
    finally:
        gc.freeze()
        gc.enable()
    return Recognition, Services


def main() -> int:
    share_one_heap()
    return run(Recognizer)
