"""Messages, counts and times, as the pages show them."""

from datetime import datetime

from face3d.console.robot import Naming, Stored
from face3d.gallery.person import Person
from face3d.gallery.store import Gallery


def sentence(text: str) -> str:
    """The library's messages are lower-case clauses. One that begins with a path stays so."""
    if text.partition(" ")[0].isalpha():
        text = text[0].upper() + text[1:]
    return text if not text or text.endswith(".") else f"{text}."


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def when(moment: datetime | str, form: str = "%d %b %Y, %H:%M") -> str:
    """In the robot's time zone."""
    moment = datetime.fromisoformat(moment) if isinstance(moment, str) else moment
    return moment.astimezone().strftime(form)


def saved(gallery: Gallery, naming: Naming, stored: Stored) -> str:
    how = f"with {counted(stored.samples, 'sample')}{until(gallery.person(naming.name))}"
    return f"{naming.name} was saved, {how}. {sentence(stored.warning)}".strip()


def until(person: Person | None) -> str:
    """Always said, since someone who gets further samples may have an expiry from before."""
    return f", until {when(person.expires)}" if person and person.expires else ""
