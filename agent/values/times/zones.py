"""Time zones as text writes them."""

import re
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from functools import cache, lru_cache
from zoneinfo import ZoneInfo, available_timezones

from agent.errors import Misfit, did_you_mean, shown

_OFFSETS = {
    "Z": ("Z", "UT", "UTC", "GMT"),
    "+00:00": ("WET",),
    "+01:00": ("CET", "MEZ", "WEST", "WAT"),
    "+02:00": ("CEST", "MESZ", "EET", "SAST", "CAT"),
    "+03:00": ("EEST", "MSK", "EAT"),
    "+04:00": ("MSD",),
    "+05:00": ("PKT",),
    "+07:00": ("WIB",),
    "+08:00": ("HKT", "SGT", "AWST"),
    "+09:00": ("JST", "KST"),
    "+09:30": ("ACST",),
    "+10:00": ("AEST",),
    "+10:30": ("ACDT",),
    "+11:00": ("AEDT",),
    "+12:00": ("NZST",),
    "+13:00": ("NZDT",),
    "-03:00": ("BRT",),
    "-04:00": ("EDT",),
    "-05:00": ("EST", "CDT"),  # the North American names are as RFC 5322 defines them
    "-06:00": ("MDT",),
    "-07:00": ("MST", "PDT"),
    "-08:00": ("PST", "AKDT"),
    "-09:00": ("AKST",),
    "-10:00": ("HST",),
}
ABBREVIATIONS = {name: offset for offset, names in _OFFSETS.items() for name in names}
AMBIGUOUS = {
    "CST": {"America/Chicago": "-06:00", "Asia/Shanghai": "+08:00", "America/Havana": "-05:00"},
    "IST": {"Asia/Kolkata": "+05:30", "Europe/Dublin": "+01:00", "Asia/Jerusalem": "+02:00"},
    "BST": {"Europe/London": "+01:00", "Asia/Dhaka": "+06:00"},
    "AST": {"America/Halifax": "-04:00", "Asia/Riyadh": "+03:00"},
}
# These have stood for other offsets in their time.
_HOMES = {
    "MSK": "Europe/Moscow",
    "MSD": "Europe/Moscow",
    "KST": "Asia/Seoul",
    "WIB": "Asia/Jakarta",
    "HST": "Pacific/Honolulu",
    "ACST": "Australia/Adelaide",
    "NZST": "Pacific/Auckland",
    "SAST": "Africa/Johannesburg",
}

_NAMES = "|".join(sorted([*ABBREVIATIONS, *AMBIGUOUS], key=len, reverse=True))
_REGIONS = "Africa|America|Antarctica|Asia|Atlantic|Australia|Europe|Indian|Pacific|Etc|US"
_PLACE = rf"(?:{_REGIONS})/[A-Za-z_/-]{{2,30}}"
_OFFSET = r"[-+](?:[01][0-9]:?[0-5][0-9]|[01][0-9]|[0-9]:[0-5][0-9])(?![0-9])"
_REMARK = rf"(?: \([A-Za-z ]{{2,40}}\)|\[(?:{_PLACE}|UTC)\]| (?:{_NAMES})\b)?"
ZONE = rf"z\b|(?:(?:UTC|GMT) ?)?{_OFFSET}{_REMARK}|(?:UTC|GMT)[-+][0-9]\b|(?:{_NAMES})\b(?:\[UTC\])?|{_PLACE}"


@lru_cache(maxsize=512)
def offset_text(written: str) -> str:
    """The ISO 8601 suffix for a zone, or `[name]` where the date or the user must settle it."""
    if match := re.match(r"(?:UTC|GMT)? ?([-+])([0-9]{1,2}?):?([0-9]{2})?(?![0-9])", written):
        return f"{match[1]}{int(match[2]):02}:{match[3] or '00'}"
    return (
        "Z"
        if written.upper().removesuffix("[UTC]") in _OFFSETS["Z"]
        else f"[{written.removesuffix('[UTC]')}]"
    )


def offset_called(name: str, wall_clock: str, zone: str | None) -> str | None:
    """What an abbreviation stood for at that time: in the given zone if that used it, or else where it is at home."""
    for place in filter(None, (zone, _HOMES.get(name))) if "T" in wall_clock else ():
        for moment in _moments(wall_clock, place):
            if moment.tzname() == name:
                return moment.isoformat()[19:]
    return ABBREVIATIONS.get(name) or AMBIGUOUS.get(name, {}).get(zone or "")


@cache
def zone_names() -> frozenset[str]:
    return frozenset(available_timezones() - {"localtime"})


@lru_cache(maxsize=512)
def find_zone(name: str) -> tzinfo:
    if name in ("UTC", "Z"):
        return UTC
    if match := re.fullmatch(r"([-+])([01][0-9]):?([0-5][0-9])", name):
        return timezone(int(match[1] + "1") * timedelta(hours=int(match[2]), minutes=int(match[3])))
    if name not in zone_names():
        hint = did_you_mean(name, zone_names()) or " Give a name like Europe/Paris or an offset like +01:00."
        raise Misfit(f"{shown(name)} is not a time zone.{hint}", "the value is not a time zone")
    return ZoneInfo(name)


def in_zone(wall_clock: str, name: str, repeated_hour: str | None = None) -> str:
    """An ISO timestamp with the offset that the zone had then. `repeated_hour` is `earlier` or `later`."""
    moment, second_time = _moments(wall_clock, name)
    change = (second_time.utcoffset() or timedelta()) - (moment.utcoffset() or timedelta())
    if change > timedelta():
        raise Misfit.about(
            f"{wall_clock} was skipped in {name},", "the time was skipped", "when the clocks changed"
        )
    if change and not repeated_hour:
        raise Misfit.about(
            f"{wall_clock} came twice in {name},",
            "the time came twice",
            "when the clocks changed; give the timestamp step repeated_hour: earlier, or later",
        )
    moment = second_time if repeated_hour == "later" else moment
    return wall_clock + ("Z" if moment.tzinfo is UTC else moment.isoformat()[19:])


def _moments(wall_clock: str, zone: str) -> tuple[datetime, datetime]:
    """The earlier and later meaning of a local time, which differ where the clocks changed. Seconds are left out."""
    moment = datetime.fromisoformat(wall_clock[:16]).replace(tzinfo=find_zone(zone))
    return moment, moment.replace(fold=1)
