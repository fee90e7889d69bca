"""What may be a person's name, and when two spellings are the same name."""

import unicodedata

from face3d.errors import Face3dError

MAX_LENGTH = 100
_STRAIGHT = str.maketrans(
    "\u2018\u2019\u201c\u201d\u2013", "''\"\"-"
)  # as spreadsheets correct them
_BIDI_CONTROLS = ("LRE", "RLE", "LRO", "RLO", "PDF", "LRI", "RLI", "FSI", "PDI")


def clean_name(name: str) -> str:
    """The spelling to store. Any printable text will do: a name is never a path or markup."""
    name = unicodedata.normalize("NFC", name).strip()
    if not name_key(name):
        raise Face3dError("a name cannot be empty")
    if len(name) > MAX_LENGTH:
        raise Face3dError(f"a name has at most {MAX_LENGTH} characters, not {len(name)}")
    for character in name:
        control = unicodedata.category(character) in ("Cc", "Cs", "Zl", "Zp")
        if control or unicodedata.bidirectional(character) in _BIDI_CONTROLS:
            raise Face3dError(f"the name {name!a} holds {character!a}, which is not printable")
    return name


def clean_spoken(spoken: str) -> str:
    """As a name, but it may be empty."""
    return clean_name(spoken) if name_key(spoken) else ""


def name_key(name: str) -> str:
    """Equal for names that differ only in case, spacing, invisible characters or curly quotes."""
    if not name.isascii():
        name = "".join(c for c in name if unicodedata.category(c) != "Cf").translate(_STRAIGHT)
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())
