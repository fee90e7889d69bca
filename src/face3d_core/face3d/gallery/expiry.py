"""When a person is to be erased: as users type it, and as they are shown it."""

import re
from datetime import UTC, date, datetime, time, timedelta

from face3d.errors import Face3dError

NEVER = datetime.max.replace(tzinfo=UTC)  # asks for no expiry, where None would leave it as it is
FORMS = "midnight, 17:30, 90m, 8h, 2d, 1w, 2031-03-01, 2031-03-01T17:30 or never"
_UNITS = ("seconds", "minutes", "hours", "days", "weeks")
_DAY = timedelta(days=1)


def parse_expiry(text: str, now: datetime | None = None) -> datetime:
    """One of `FORMS`, in local time unless it has an offset. A date means the end of that day."""
    now = now or datetime.now(UTC)
    try:
        when = _parsed(text.strip().upper(), now.astimezone())
    except (ValueError, OverflowError):
        raise Face3dError(f"{text!r} is no expiry; write it like {FORMS}") from None
    return checked_expiry(when, now) or NEVER


def checked_expiry(when: datetime | None, now: datetime | None = None) -> datetime | None:
    """The value to store. A time with no zone is local, and one that has passed is refused."""
    if when is None or when.year == NEVER.year:
        return None
    if when.year < 2000 or when.astimezone(UTC) <= (now or datetime.now(UTC)):
        raise Face3dError(f"the expiry {when.isoformat(' ', 'seconds')} has passed already")
    return when.astimezone(UTC)


def later(first: datetime | None, second: datetime | None) -> datetime | None:
    """Of two stored expiries, of which None is never."""
    return first and second and max(first, second)


def describe(when: datetime | None) -> str:
    return "never" if when is None else when.astimezone().strftime("%Y-%m-%d %H:%M %Z")


def _parsed(text: str, now: datetime) -> datetime:
    if text == "NEVER":
        return NEVER
    if span := re.fullmatch(r"(\d+(?:\.\d+)?) *([A-Z]+)", text):
        for unit in _UNITS:
            if unit.startswith(span[2].lower()):
                return now + timedelta(**{unit: float(span[1])})
    # These have no zone until they are whole, since the clocks may change before then.
    if text in ("MIDNIGHT", "24:00"):
        return datetime.combine(now.date() + _DAY, time())
    if clock := re.fullmatch(r"(\d\d?):(\d\d)", text):
        today = datetime.combine(now.date(), time(int(clock[1]), int(clock[2])))
        return today if today.astimezone() > now else today + _DAY
    if re.fullmatch(r"\d{4}-\d\d-\d\d", text):
        return datetime.combine(date.fromisoformat(text) + _DAY, time())
    if re.match(r"\d{4}-\d\d-\d\d[T ]", text):
        return datetime.fromisoformat(text)
    raise ValueError(text)
