"""Settings to and from files, and by their dotted keys."""

import difflib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, get_origin

from pydantic import ValidationError

from face3d.config import Config
from face3d.errors import Face3dError
from face3d.files import about, read_yaml


def load_config(
    path: Path | str | None = None, overrides: Mapping[str, Any] | None = None
) -> Config:
    """The defaults, then the YAML file, then `overrides`, whose keys are dotted: `sensor.roll`."""
    values: dict[str, Any] = {}
    if path:
        with about(path):
            values = read_settings(Path(path).expanduser())
            _build(values)
    return _build(values | dict(overrides or {}))


def read_settings(path: Path) -> dict[str, Any]:
    """What a config file sets, by dotted key. It may nest its keys or dot them."""
    values: dict[str, Any] = {}
    for group, content in read_yaml(path).items():
        inner = content if isinstance(content, dict) else {None: content}
        for name, value in inner.items():
            key = (str(group) if name is None else f"{group}.{name}").lower()
            if key in values:
                raise Face3dError(f"{key} is set twice")
            if value is not None:
                values[key] = value
            elif name is not None or key not in Config.model_fields:
                raise Face3dError(f"{key} has no value; give it one, or leave the line out")
    if isinstance(values.get("gallery"), str):
        if not values["gallery"].strip():
            raise Face3dError("gallery is empty; name a file, or leave the line out")
        if not values["gallery"].startswith("~"):
            values["gallery"] = str(path.absolute().parent / values["gallery"])
    return values


def dotted(config: Config) -> dict[str, Any]:
    """Every setting as a plain value under its dotted key, as `load_config` takes them."""
    values: dict[str, Any] = {}
    for group, content in config.model_dump(mode="json").items():
        if isinstance(content, dict):
            values |= {f"{group}.{name}": value for name, value in content.items()}
        else:
            values[group] = content
    return values


def changed(config: Config) -> dict[str, Any]:
    """The dotted settings that differ from their defaults."""
    defaults = dotted(Config())
    return {key: value for key, value in dotted(config).items() if value != defaults[key]}


def settings_yaml(values: Mapping[str, Any]) -> str:
    """The text of a config file that sets these dotted keys."""
    lines = []
    for group, content in _nested(values).items():
        if isinstance(content, dict):
            lines.append(f"{group}:")
            lines += [f"  {key}: {json.dumps(content[key], ensure_ascii=False)}" for key in content]
        else:
            lines.append(f"{group}: {json.dumps(content, ensure_ascii=False)}")
    return "\n".join(lines) + "\n"


def _nested(values: Mapping[str, Any]) -> dict[str, Any]:
    nested: dict[str, Any] = {}
    for key, value in values.items():
        group, _, name = key.partition(".")
        if name:
            nested.setdefault(group, {})[name] = value
        else:
            nested[group] = value
    return nested


def _any_case(key: str, value: Any) -> Any:
    """A choice among fixed words may be typed in any case."""
    kind: Any = Config
    for name in key.split("."):
        kind = kind.model_fields[name].annotation
    return value.lower() if isinstance(value, str) and get_origin(kind) is Literal else value


def _build(values: Mapping[str, Any]) -> Config:
    known = dotted(Config())
    for key in values:
        if key not in known:
            close = [name for name in known if name.endswith(f".{key}")]
            close = close or difflib.get_close_matches(key, known, 1)
            hint = f"; did you mean {close[0]}?" if close else ""
            raise Face3dError(f"there is no setting {key!r}{hint}")
        if isinstance(values[key], bool) and not isinstance(known[key], bool):
            raise Face3dError(f"{key} is not a setting that is true or false")
    try:
        return Config.model_validate(_nested({k: _any_case(k, v) for k, v in values.items()}))
    except ValidationError as error:
        first = error.errors()[0]
        key, value = ".".join(map(str, first["loc"])), first["input"]
        given = f", not {value!r}" if isinstance(value, str | int | float) else ""
        raise Face3dError(f"{key}: {first['msg'].removeprefix('Input ')}{given}") from None
