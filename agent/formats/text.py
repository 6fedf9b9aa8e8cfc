"""Bytes to text."""

import codecs
import re
from itertools import islice
from typing import Any

from agent.errors import Misfit, SourceError, UnsupportedError

_CANDIDATES = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be",
    "cp1252", "cp1251", "cp932", "gb18030", "cp949",
)  # fmt: skip
LIKELY = ("cp1252", "cp1250", "cp1251", "utf-8", "mac-roman", "cp850", "cp932", "gb18030", "cp949")
# Delimiters and terminal colours are control characters too, but no sign of a binary file.
_TEXT_CONTROLS = bytes.maketrans(b"\x01\x02\x03\x1b\x1c\x1d\x1e\x1f", b" " * 8)
_WORD = re.compile(rb"[\x40-\xff]{3,}")  # a letter or two alone are a word in any alphabet
_HOLE = bytes(4)  # a writer leaves NULs of any length before its next line when its file is truncated
_WORDS_SHOWN = 200
_ENOUGH_OF_ASCII = 200_000  # bytes; the rest can show no encoding
# chardet's confidence in names and places is low. On text in their own encoding, no other led by as much as this.
_SURE_MARGIN = 0.065
_UNDECODED = re.compile("[\udc80-\udcff]")
_DECLARATION = re.compile(rb"""(?i)<(?:meta|\?xml)\b[^>]{0,200}?(?:charset|encoding)=["']?([\w-]+)""")
_DECLARED_WITHIN = 4096  # bytes


def _guesses(data: bytes) -> list[Any]:
    """chardet's guesses at the encoding, the likeliest first."""
    import chardet

    shown = data[:_ENOUGH_OF_ASCII] if data.isascii() else data
    return chardet.detect_all(
        shown.translate(_TEXT_CONTROLS),
        ignore_threshold=True,
        max_bytes=len(shown),
        include_encodings=_CANDIDATES,
    )


def _after_any_hole(data: bytes) -> bytes:
    return data.lstrip(b"\0") if data.startswith(_HOLE) else data


def guess_encoding(data: bytes) -> str:
    guess = _guesses(_after_any_hole(data))[0]
    if guess["encoding"] is None:
        raise UnsupportedError(
            f"Received binary data ({guess['mime_type']}). Send delimited or fixed-width text, JSON, XML, a log, "
            "HTML, a workbook, Parquet or Avro, packed or not; if it is text after all, name its encoding."
        )
    name = codecs.lookup(guess["encoding"]).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


def declared_legacy_encoding(data: bytes) -> str | None:
    """The encoding that XML or HTML names for itself, if Python knows it and it is not Unicode."""
    start = data[:_DECLARED_WITHIN]
    found = start.lstrip().startswith(b"<") and _DECLARATION.search(start)
    name = found[1].decode().lower() if found else ""
    return name if is_text_encoding(name) and not is_unicode(name) else None


def other_encoding(data: bytes, encoding: str) -> str | None:
    """The legacy encoding that chardet is sure the data is in, if that is not `encoding`.

    chardet sees only the words beyond ASCII, as its confidence falls with the figures and names around them.
    """
    if is_unicode(encoding) or data.isascii() or (own := codecs.lookup(encoding).name) not in _CANDIDATES:
        return None
    found = (match[0] for match in _WORD.finditer(data) if not match[0].isascii())
    guesses = _guesses(b" ".join(dict.fromkeys(islice(found, _WORDS_SHOWN))) or b" ")
    confidence = {
        codecs.lookup(each["encoding"]).name: each["confidence"] for each in guesses if each["encoding"]
    }
    best = max(confidence, key=confidence.__getitem__, default=own)
    is_sure = len(confidence) > 1 and confidence[best] - confidence.get(own, 0) >= _SURE_MARGIN
    return best if is_sure and not is_unicode(best) else None


def is_text_encoding(name: str) -> bool:
    try:
        codec = codecs.lookup(name).name
        b"a\0\0\0".decode(codec, "surrogateescape")
    except (LookupError, ValueError):
        return False
    return "escape" not in codec and codec not in ("idna", "punycode", "utf-7")


def is_unicode(encoding: str) -> bool:
    return codecs.lookup(encoding).name.startswith("utf")


class Decoder:
    """Decodes piece by piece. A byte that does not fit is kept as a mark, and costs only its record."""

    def __init__(self, encoding: str, is_checked: bool = False) -> None:
        self.encoding = codecs.lookup(encoding).name
        # Only the state is kept, as Python's decoder cannot be pickled for a cluster.
        self._state: tuple[bytes, int] | None = None
        self._started, self._is_checked = False, is_checked
        self._other: str | None = None
        self._multibyte = len(bytes(range(0xB0, 0xC0)).decode(self.encoding, "replace")) < 16

    def decode(self, data: bytes, final: bool) -> str:
        decoder = codecs.getincrementaldecoder(self.encoding)("surrogateescape")
        if self._state is None:
            self._check_mark(data)
        else:
            decoder.setstate(self._state)
        try:
            text = decoder.decode(data)
        except UnicodeError as error:
            raise SourceError(
                f"The data is not {self.encoding} ({error}). Set the source's encoding."
            ) from None
        self._state = decoder.getstate()
        if self._is_checked and not self._other:
            self._other = other_encoding(data, self.encoding)
        if text and not self._started:
            text = text.lstrip("\0").removeprefix("\ufeff")
            self._started = bool(text)
        return text + _as_undecoded(self._state[0]) if final else text

    def may_be_garbled(self, texts: list[str]) -> bool:
        """Whether any of the texts could have a `fault`."""
        return not self.encoding.startswith("utf") or _UNDECODED.search("".join(texts)) is not None

    def fault(self, text: str) -> Misfit | None:
        """Why this text cannot be trusted, if it cannot."""
        if text.isascii():
            return None
        if mark := _UNDECODED.search(text):
            byte = ord(mark[0]) - 0xDC00
            predicate = f"is not {self.encoding}; set the source's encoding to the one in use"
            return Misfit.about(f"the byte 0x{byte:02X}", "a byte", predicate)
        if not self.encoding.startswith("utf"):
            try:
                as_utf8 = text.encode(self.encoding).decode()
            except UnicodeError:
                advice = "set the source's encoding to that, or its check_encoding to false"
                why = f"the text is {self._other}, which {self.encoding} would garble; {advice}"
                return Misfit.without_values(why) if self._other else None
            # A few East Asian characters can be valid UTF-8 by chance.
            if not self._multibyte or sum(character > "\u07ff" for character in as_utf8) >= 2:
                return Misfit.without_values(
                    f"the bytes are UTF-8, which {self.encoding} would garble; "
                    f"send them as {self.encoding}, or set the source's encoding to utf-8"
                )
        return None

    def original(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogatepass" if "16" in self.encoding else "surrogateescape")

    def _check_mark(self, data: bytes) -> None:
        data = _after_any_hole(data)
        wide = (
            data[:2] in (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
            or data[:40].count(0) >= min(15, len(data) / 3) > 0
        )
        marked = "utf-16" if wide else "utf-8" if data.startswith(codecs.BOM_UTF8) else None
        if marked and not self.encoding.startswith((marked, "utf-32")):
            raise SourceError(
                f"The data is {marked}, but the source's encoding is {self.encoding}. Change that."
            )


def readable(text: str) -> str:
    """The text, with each byte that could not be decoded written as `\\xNN`."""
    return _UNDECODED.sub(lambda mark: f"\\x{ord(mark[0]) - 0xDC00:02x}", text)


def _as_undecoded(cut: bytes) -> str:
    """Mark as undecoded a character that the end of the data cuts off. Only bytes past ASCII have escapes."""
    return bytes(byte if byte > 0x7F else 0xFF for byte in cut).decode("ascii", "surrogateescape")
