"""Dates in their common spellings. Whether the day or the month comes first is never guessed."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from itertools import islice

_MONTHS = "january february march april may june july august september october november december".split()  # noqa: SIM905
_MONTH_NUMBERS = {name[:end]: n for n, name in enumerate(_MONTHS, 1) for end in (3, None)} | {"sept": 9}

_NAME = rf"(?P<month>{'|'.join(_MONTH_NUMBERS)})\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th|\.)?", r"(?P<year>\d{4}|\d\d)"
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]{0,6},? )?"
_TIME = (
    r"(?:(?:,? |[t:])(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d(?:\.\d+)?))? ?(?P<half>[ap]m)?"
    r" ?(?:z|utc|gmt)?(?P<zone>[-+]\d\d(?::?\d\d)?)?)?"
)
_SPELLINGS = [
    re.compile(_WEEKDAY + date + _TIME, re.ASCII | re.IGNORECASE).fullmatch
    for date in (
        r"(?P<year>\d{4})(?P<mark>[-/.])(?P<month>\d\d?)(?P=mark)(?P<day>\d\d?)",
        r"(?P<year>(?:19|20)\d\d)(?P<month>\d\d)(?P<day>\d\d)",
        r"(?P<one>\d\d?)(?P<mark>[-/.])(?P<two>\d\d?)(?P=mark)(?P<year>\d{4})",
        r"(?P<one>\d\d?)/(?P<two>\d\d?)/(?P<year>\d\d)",
        r"(?P<one>\d\d)(?P<mark>[-.])(?P<two>\d\d)(?P=mark)(?P<year>\d\d)",
        rf"{_DAY}[-/ ]?{_NAME},?[-/ ]?{_YEAR}",
        rf"{_NAME}[-/ ]{_DAY},?[-/ ]{_YEAR}",
        rf"(?P<year>\d{{4}})[-/ ]{_NAME}[-/ ]{_DAY}",
        rf"{_NAME}[-/ ]{_YEAR}",
        r"(?P<year>(?:19|20)\d\d)[-/](?P<month>\d\d)",
        r"(?P<month>\d\d?)/(?P<year>(?:19|20)\d\d)",
    )
]
_LAST_SHORT_YEAR = 68  # as POSIX has it, 68 is 2068 and 69 is 1969
_SAMPLE = 200


def seconds(text: str, day_first: bool) -> float | None:
    """The time since 1970, in UTC unless the text names a zone. `day_first` says how to read 02/03/2024."""
    found = next(filter(None, (spelling(text) for spelling in _SPELLINGS)), None)
    if not found:
        return None
    parts = {name: part.lower() for name, part in found.groupdict().items() if part}
    if "one" in parts:
        day, month = (parts["one"], parts["two"]) if day_first else (parts["two"], parts["one"])
    else:
        day, month = parts.get("day", "1"), parts["month"]
    year, hour = int(parts["year"]), int(parts.get("hour", 0))
    if len(parts["year"]) == 2:
        year += 2000 if year <= _LAST_SHORT_YEAR else 1900
    if "half" in parts:
        hour = hour % 12 + (12 if parts["half"] == "pm" else 0)
    try:
        month_number = _MONTH_NUMBERS.get(month) or int(month)
        moment = datetime(year, month_number, int(day), hour, int(parts.get("minute", 0)), tzinfo=UTC)
    except ValueError:
        return None
    return moment.timestamp() + float(parts.get("second", 0)) - _offset(parts.get("zone", "+00"))


def _offset(zone: str) -> float:
    hours, minutes = int(zone[1:3]), int(zone[3:].lstrip(":") or 0)
    offset = timedelta(hours=hours, minutes=minutes).total_seconds()
    return -offset if zone[0] == "-" else offset


def iso(moment: float) -> str:
    """Seconds since 1970, by ISO 8601 in UTC."""
    return (datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=moment)).isoformat()


def is_date(text: str) -> bool:
    return seconds(text, day_first=True) is not None or seconds(text, day_first=False) is not None


def are_dates(texts: Iterable[str]) -> bool:
    """Whether a column's distinct texts are dates, but for at most one in ten, such as `unknown`."""
    sample = list(islice(texts, _SAMPLE))
    if not any(map(is_date, sample[:10])):
        return False
    strays = [text for text in sample if not is_date(text)]
    # Some plain numbers of eight digits pass for dates by chance.
    return 10 * len(strays) <= len(sample) and not any(map(str.isdigit, strays))
