"""Who someone is, apart from their face."""

import hashlib
import re
import secrets
from collections.abc import Container
from dataclasses import dataclass
from datetime import datetime

from face3d.gallery.names import clean_name, clean_spoken, name_key

_DIGITS = 11


@dataclass(frozen=True)
class Person:
    id: str  # no two in a gallery have the same, and a rename keeps it
    name: str
    spoken: str = ""  # for a voice to say, where that is not the name
    expires: datetime | None = None  # in UTC; they are erased at that instant

    @property
    def said(self) -> str:
        return self.spoken or self.name


def first_id(name: str) -> str:
    """The id of someone who is enrolled under `name`. It is not a name, as REP 155 asks."""
    return "p" + hashlib.sha256(name_key(name).encode()).hexdigest()[:_DIGITS]


def cleaned(person: Person) -> Person:
    """For someone out of a file, which another program may have written."""
    name = clean_name(person.name)
    sound = re.fullmatch(f"p[0-9a-f]{{{_DIGITS}}}", person.id)
    return Person(
        person.id if sound else first_id(name), name, clean_spoken(person.spoken), person.expires
    )


def unused_id(wanted: str, taken: Container[str]) -> str:
    """Someone who was renamed still has the first id of their old name."""
    while wanted in taken:
        wanted = "p" + secrets.token_hex(_DIGITS)[:_DIGITS]
    return wanted
