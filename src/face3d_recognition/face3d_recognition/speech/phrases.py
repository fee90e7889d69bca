"""The words for each hint, from a file that users translate."""

import difflib
from pathlib import Path

from face3d.errors import Face3dError
from face3d.files import about, read_yaml

ENGLISH = Path(__file__).with_name("phrases.yaml")
_LONGEST = 500  # characters


def read_phrases(which: str) -> dict[str, str]:
    """By hint code. `which` is a file, `en` for the one that we ship, or empty for none."""
    if not which:
        return {}
    path, codes = ENGLISH if which.lower() == "en" else Path(which), list(read_yaml(ENGLISH))
    phrases: dict[str, str] = {}
    with about(path):
        for key, text in read_yaml(path.expanduser()).items():
            if (code := str(key).lower()) not in codes:
                close = difflib.get_close_matches(code, codes, 1)
                hint = f"did you mean {close[0]}?" if close else f"they are {', '.join(codes)}"
                raise Face3dError(f"there is no hint {key!r}; {hint}")
            if code in phrases:
                raise Face3dError(f"{code} is given twice")
            if not isinstance(text, str | None):
                raise Face3dError(f"the phrase for {code} is not text; put it in quotes")
            phrases[code] = (text or "").strip()
            if len(phrases[code]) > _LONGEST:
                raise Face3dError(f"the phrase for {code} has over {_LONGEST} characters")
        if not phrases:
            raise Face3dError("holds no phrase")
    return phrases
