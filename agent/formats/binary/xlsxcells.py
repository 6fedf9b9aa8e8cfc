"""What a sheet's XML says of its cells and the workbook library leaves out."""

import html
import io
import re
import zipfile
from collections.abc import Iterator

from defusedxml.ElementTree import fromstring

from agent.errors import SourceError

_CELL = rb'<c r="([A-Z]{1,3})([0-9]{1,7})"'
_FORMULA = rb"(?:<f[^<>]*+>(?:[^<]*+</f>)?)?"
_ERROR = re.compile(_CELL + rb'[^>]{0,40}? t="e"[^>]{0,40}>' + _FORMULA + rb"<v>(#[A-Z0-9/!?_]+)")
# A formula whose result is empty text has the type "str", and was calculated.
_UNCALCULATED = re.compile(
    _CELL + rb'(?![^>]{0,80} t="str")[^>]{0,80}><f[^<>]*+>([^<]++)</f>(?:<v ?/>|<v></v>)?</c>'
)
_STYLED_INTEGER = re.compile(
    _CELL + rb'(?: t="n")? s="([0-9]{1,7})"(?: t="n")?>' + _FORMULA + rb"<v>([0-9]{1,15})(?:\.0)?</v>"
)
_CODE_FORMAT = re.compile(r"0[0-]*0")


def column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def text_cells(data: bytes, sheet: str) -> dict[int, list[tuple[int, str]]]:
    """By row, the cells that the library would blank or strip: #DIV/0!, =B2*2 with no result, 02139."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        try:
            cells, formats = _sheet_xml(archive, sheet), _code_formats(archive)
        except (KeyError, StopIteration, ValueError, SyntaxError):
            raise SourceError(
                "The workbook's list of sheets or styles is damaged. Save it again as .xlsx."
            ) from None
    found: dict[int, list[tuple[int, str]]] = {}
    for letters, row, text in _texts(cells, formats):
        found.setdefault(int(row), []).append((column_number(letters) - 1, text))
    return found


def _texts(cells: bytes, formats: dict[int, str]) -> Iterator[tuple[bytes, bytes, str]]:
    for letters, row, error in _ERROR.findall(cells) if b't="e"' in cells else ():
        yield letters, row, error.decode()
    for letters, row, formula in _UNCALCULATED.findall(cells) if b"</f>" in cells else ():
        yield letters, row, "=" + html.unescape(formula.decode(errors="replace"))
    for cell in _STYLED_INTEGER.finditer(cells) if formats else ():
        if code := formats.get(int(cell[3])):
            yield cell[1], cell[2], _shown(cell[4].decode(), code)


def _shown(number: str, code: str) -> str:
    """The digits fill the format's zeros from the right, and any left over go in front."""
    digits = list(number.zfill(code.count("0")))
    filled = [digits.pop() if sign == "0" else sign for sign in reversed(code)]
    return "".join([*digits, *reversed(filled)])


def _sheet_xml(archive: zipfile.ZipFile, sheet: str) -> bytes:
    entry = next(
        each
        for each in fromstring(archive.read("xl/workbook.xml")).iter()
        if each.get("name") == sheet and each.tag.endswith("sheet")
    )
    link = next(value for key, value in entry.items() if key.endswith("}id"))
    target = next(
        each.get("Target", "")
        for each in fromstring(archive.read("xl/_rels/workbook.xml.rels"))
        if each.get("Id") == link
    )
    return archive.read(target[1:] if target.startswith("/") else f"xl/{target}")


def _code_formats(archive: zipfile.ZipFile) -> dict[int, str]:
    """By style, the number formats that make a code of a number, such as 00000 and 000-00-0000."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = fromstring(archive.read("xl/styles.xml"))
    codes = {
        each.get("numFmtId"): re.sub(r'[\\"]|;@$', "", each.get("formatCode", ""))
        for each in styles.iterfind("{*}numFmts/{*}numFmt")
    }
    used = (codes.get(each.get("numFmtId"), "") for each in styles.iterfind("{*}cellXfs/{*}xf"))
    return {style: code for style, code in enumerate(used) if _CODE_FORMAT.fullmatch(code)}
