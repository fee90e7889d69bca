"""Tells of the console's missing dependencies, before an import of one fails."""

from importlib.util import find_spec

from face3d.errors import Face3dError

_MODULES = "cryptography", "jinja2", "psutil", "python_multipart", "segno", "starlette", "uvicorn"


def require_extra() -> None:
    if missing := [name for name in _MODULES if not find_spec(name)]:
        raise Face3dError(
            f"the console needs the `console` extra, but {missing[0]} is missing: "
            'in face3d\'s folder, run pip install ".[console]"'
        )
