"""A message type's definition in the form that MCAP keeps, so that any program can read a bag."""

import re

from ament_index_python import get_package_share_path

_FIELD = re.compile(r"^\s*(?:(\w+)/)?([A-Z]\w*)(?:\[[^]]*\])?\s+\w", re.MULTILINE)


def definition(kind: str) -> str:
    """The text of `kind`, as in std_msgs/msg/Header, then that of each type that it uses."""
    package, _, name = kind.split("/")
    texts: dict[str, str] = {}
    _collect(package, name, texts)
    first, *used = texts
    return texts[first] + "".join(f"\n{'=' * 80}\nMSG: {key}\n{texts[key]}" for key in used)


def _collect(package: str, name: str, texts: dict[str, str]) -> None:
    if (key := f"{package}/{name}") not in texts:
        path = get_package_share_path(package) / "msg" / f"{name}.msg"
        texts[key] = path.read_text(encoding="utf-8")
        for other, used in _FIELD.findall(texts[key]):
            _collect(other or package, used, texts)
