"""Telling which of our own kinds of file a path holds, whatever its name."""

import json
import re
import zipfile
import zlib
from pathlib import Path

DESIGN, STRATEGY, MEMORY_RULE, TABLE = "design", "strategy", "memory rule", "stopping table"
PLAN, SHARE_TABLE, CERTIFICATE = "plan", "table of shares", "certificate"
SHARE_TABLE_CORNER = "period / least lead for share"
SHARE_TABLE_OPENING = "Send the new option the largest share"
# A spreadsheet program keeps a workbook's title when it saves, but drops the archive's comment.
USED_WORKBOOK = "workbook that may have counts typed in"
WORKBOOK_TITLE, WORKBOOK_UNTOUCHED = "Follow a plan from asymptotic", b"as written by asymptotic"
_JSON_FORMATS = {
    "asymptotic-certificate": CERTIFICATE,
    "asymptotic-design": DESIGN,
    "asymptotic-plan": PLAN,
    "asymptotic-rule": MEMORY_RULE,
}
_FORMAT = re.compile(rb'"format": ?"([a-z-]+)"')
_FORMAT_FIRST = re.compile(rb"{\s*" + _FORMAT.pattern)
_TABLE_STARTS = (b"trials,min_successes", b"trials,max_events", b"After exactly that many trials")


def saved_kind(path: Path) -> str | None:
    """None for a file that is missing, cannot be read or is not one of ours."""
    try:
        with path.open("rb") as file:
            start = file.read(64)
        if start.startswith(_TABLE_STARTS):
            return TABLE
        if start.startswith((SHARE_TABLE_CORNER.encode(), SHARE_TABLE_OPENING.encode())):
            return SHARE_TABLE
        if start.startswith(b"PK"):
            with zipfile.ZipFile(path) as archive:
                return _kind_of_archive(archive)
        if b"{" in start:
            return kind_of_json(start if _FORMAT_FIRST.match(start) else path.read_bytes())
    except (OSError, ValueError, RuntimeError, zipfile.BadZipFile, zlib.error):
        pass
    return None


def _kind_of_archive(archive: zipfile.ZipFile) -> str | None:
    names, properties = set(archive.namelist()), "docProps/core.xml"
    if properties in names and WORKBOOK_TITLE.encode() in archive.read(properties):
        return SHARE_TABLE if archive.comment == WORKBOOK_UNTOUCHED else USED_WORKBOOK
    return STRATEGY if {"record.npy", "leanings.npy"} <= names else None


def kind_of_json(data: bytes) -> str | None:
    if first := _FORMAT_FIRST.match(data):  # which spares parsing a million rows
        return _JSON_FORMATS.get(first[1].decode())
    try:
        record = json.loads(data)
    except (ValueError, RecursionError):  # a damaged file may still say what it was
        named = _FORMAT.search(data)
        return _JSON_FORMATS.get(named[1].decode()) if named else None
    if not isinstance(record, dict):
        return None
    if "format" not in record:  # a hand-written rule need not name its format
        return MEMORY_RULE if {"start", "states"} <= record.keys() else None
    return _JSON_FORMATS.get(str(record["format"]))
