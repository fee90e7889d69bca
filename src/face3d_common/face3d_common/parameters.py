"""Node parameters, generated from the same typed settings that the command reads."""

import difflib
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any, TypeVar, get_args

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import FloatingPointRange, IntegerRange, ParameterDescriptor

from face3d.config import Config
from face3d.config.loading import load_config
from face3d.config.settings import Settings
from face3d.errors import Face3dError

Model = TypeVar("Model", bound=Settings)
_SHORT_NAMES = {"input": "sensor.input"}


class Parameters:
    """What a node was given at its start. An empty text counts as not given.

    So a launch file can pass all its arguments on, and those left empty hide no config file.
    """

    def __init__(self, node: Any) -> None:
        self._node = node
        # rclpy has no public way to see what was given but never declared.
        given = node._parameter_overrides.items()
        self._given = {name: p.value for name, p in given if p.value not in ("", None)}

    def read(self, model: type[Model], writable: Collection[str] = ()) -> Model:
        """Validate and declare one parameter for each field of a flat `model`."""
        try:
            settings = model.model_validate(self._values(dict(model.model_fields)))
        except ValidationError as error:
            first = error.errors()[0]
            cause = first["msg"].removeprefix("Input ").removeprefix("Value error, ")
            raise Face3dError(f"{first['loc'][0]}: {cause}, not {first['input']!r}") from None
        self._declare(settings, writable)
        return settings

    def read_config(self, groups: Collection[str] = ()) -> Config:
        """The file that `config` names, then the dotted keys given. `groups` limits those."""
        path = str(self._given.get("config", ""))
        self._declare_one("config", path, FieldInfo(description="A face3d config file."))
        fields = {k: f for k, f, _ in _fields(Config()) if not groups or k.split(".")[0] in groups}
        for short, key in _SHORT_NAMES.items():
            if short in self._given:
                self._given[key] = self._given[short]
        config = load_config(path, self._values(fields))
        for key, field, value in _fields(config):
            if key in fields:
                for name in (key, *(short for short, k in _SHORT_NAMES.items() if k == key)):
                    self._declare_one(name, value, field)
        return config

    def unused(self) -> Iterator[str]:
        """A warning for each parameter that was given and means nothing here."""
        known = list(self._node.get_parameters_by_prefix(""))
        for name in sorted(self._given.keys() - set(known)):
            close = difflib.get_close_matches(name, known, 1)
            yield f"there is no parameter {name}" + (f"; did you mean {close[0]}?" if close else "")

    def _values(self, fields: Mapping[str, FieldInfo]) -> dict[str, Any]:
        # ROS reads `source:=2024` as a number.
        return {
            key: str(value) if fields[key].annotation in (str, Path) else value
            for key, value in self._given.items()
            if key in fields
        }

    def _declare(self, settings: Settings, writable: Collection[str]) -> None:
        for key, field, value in _fields(settings):
            self._declare_one(key, value, field, key in writable)

    def _declare_one(self, key: str, value: Any, field: FieldInfo, writable: bool = False) -> None:
        about = ParameterDescriptor(description=field.description or "", read_only=not writable)
        choices = [choice for choice in get_args(field.annotation) if isinstance(choice, str)]
        if choices:
            about.additional_constraints = "One of: " + ", ".join(choices)
        low, high = _bound(field, "ge", "gt"), _bound(field, "le", "lt")
        if low is not None and high is not None:
            if isinstance(value, float):
                span = FloatingPointRange(from_value=float(low), to_value=float(high))
                about.floating_point_range = [span]
            else:
                about.integer_range = [IntegerRange(from_value=int(low), to_value=int(high))]
        self._node.declare_parameter(key, "" if value is None else value, about, True)


def _fields(settings: Settings, prefix: str = "") -> Iterator[tuple[str, FieldInfo, Any]]:
    """The dotted key, definition and plain value of each setting."""
    plain = settings.model_dump(mode="json")
    for name, field in type(settings).model_fields.items():
        if isinstance(group := getattr(settings, name), Settings):
            yield from _fields(group, f"{prefix}{name}.")
        else:
            yield prefix + name, field, plain[name]


def _bound(field: FieldInfo, *kinds: str) -> float | None:
    bounds = (
        getattr(rule, kind) for rule in field.metadata for kind in kinds if hasattr(rule, kind)
    )
    return next(bounds, None)
