"""Node parameters, generated from the same typed settings that the command reads."""

import difflib
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Generic, TypeVar, get_args

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from rcl_interfaces.msg import (
    FloatingPointRange,
    IntegerRange,
    ParameterDescriptor,
    SetParametersResult,
)
from rclpy.parameter import Parameter

from face3d.config import Config
from face3d.config.loading import load_config
from face3d.config.settings import Settings
from face3d.errors import Face3dError

Model = TypeVar("Model", bound=Settings)
_SHORT_NAMES = {"input": "sensor.input"}


@dataclass
class Changeable(Generic[Model]):
    """Which settings may be set while the node runs, and what puts them into force."""

    patterns: Collection[str]  # of keys, such as decision.*
    # It gets all the settings and the keys that were set. A Face3dError refuses them.
    apply: Callable[[Model, Collection[str]], None]

    def has(self, key: str) -> bool:
        return any(fnmatchcase(key, pattern) for pattern in self.patterns)


@dataclass
class _Group:
    settings: Settings
    keys: set[str]
    apply: Callable[[Any, Collection[str]], None]


class Parameters:
    """What a node was given at its start. An empty text counts as not given.

    So a launch file can pass all its arguments on, and those left empty hide no config file.
    """

    def __init__(self, node: Any) -> None:
        self._node = node
        # rclpy has no public way to see what was given but never declared.
        given = node._parameter_overrides.items()
        self._given = {name: p.value for name, p in given if p.value not in ("", None)}
        self._groups: list[_Group] = []
        node.add_pre_set_parameters_callback(self._as_declared)
        node.add_on_set_parameters_callback(self._change)

    def read(self, model: type[Model], changeable: Changeable[Model] | None = None) -> Model:
        """Validate and declare one parameter for each field of a flat `model`."""
        settings = _validated(model, self._values(dict(model.model_fields)))
        self._declare(settings, model.model_fields, changeable)
        return settings

    def read_config(
        self, groups: Collection[str] = (), changeable: Changeable[Config] | None = None
    ) -> Config:
        """The file that `config` names, then the dotted keys given. `groups` limits those."""
        path = str(self._given.get("config", ""))
        self._declare_one("config", path, FieldInfo(description="A face3d config file."))
        fields = {k: f for k, f, _ in _fields(Config()) if not groups or k.split(".")[0] in groups}
        for short, key in _SHORT_NAMES.items():
            if short in self._given:
                self._given[key] = self._given[short]
        config = load_config(path, self._values(fields))
        self._declare(config, fields, changeable)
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

    def _as_declared(self, parameters: list[Any]) -> list[Any]:
        """ROS reads `4` as an integer, and would refuse it for a threshold or a folder's name."""

        def cast(new: Any) -> Any:
            kind = type(self._node.get_parameter_or(new.name).value)
            if type(new.value) is int and kind in (float, str):
                return Parameter(new.name, value=kind(new.value))
            return new

        return list(map(cast, parameters))

    def _change(self, parameters: list[Any]) -> Any:
        values = {parameter.name: parameter.value for parameter in parameters}
        try:
            changes = [
                (group, keys, _changed(group.settings, {key: values[key] for key in keys}))
                for group in self._groups
                if (keys := group.keys & values.keys())
            ]
            for group, keys, settings in changes:
                group.apply(settings, keys)
                group.settings = settings
        except Face3dError as error:
            return SetParametersResult(successful=False, reason=str(error))
        return SetParametersResult(successful=True)

    def _declare(
        self, settings: Model, keys: Collection[str], changeable: Changeable[Model] | None
    ) -> None:
        writable = set(filter(changeable.has, keys)) if changeable else set()
        for key, field, value in _fields(settings):
            if key in keys:
                for name in (key, *(short for short, k in _SHORT_NAMES.items() if k == key)):
                    self._declare_one(name, value, field, key in writable)
        if changeable:  # only now, since rclpy takes a declaration for a change
            self._groups.append(_Group(settings, writable, changeable.apply))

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


def _validated(model: type[Model], values: Mapping[str, Any]) -> Model:
    try:
        return model.model_validate(values)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"]))
        cause = first["msg"].removeprefix("Input ").removeprefix("Value error, ")
        raise Face3dError(f"{key}: {cause}, not {first['input']!r}") from None


def _changed(settings: Model, changes: Mapping[str, Any]) -> Model:
    values = settings.model_dump(exclude_unset=True)
    for key, value in changes.items():
        group, _, name = key.rpartition(".")
        (values.setdefault(group, {}) if group else values)[name] = value
    return _validated(type(settings), values)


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
