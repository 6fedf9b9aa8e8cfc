"""Bytes to text."""

import codecs
import re

from agent.errors import SourceError, UnsupportedError

_CANDIDATES = (
    "ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be",
    "cp1252", "cp1251", "cp932", "gb18030", "cp949",
)  # fmt: skip
LIKELY = ("cp1252", "cp1250", "cp1251", "utf-8", "mac-roman", "cp850", "cp932", "gb18030", "cp949")
# Delimiters and terminal colours are control characters too, but no sign of a binary file.
_TEXT_CONTROLS = bytes.maketrans(b"\x01\x02\x03\x1b\x1c\x1d\x1e\x1f", b" " * 8)
_UNNAMED_BINARIES = {b"Obj\x01": "an Avro file", b"\xd0\xcf\x11\xe0": "an old Office file, such as .xls"}
_UNDECODED = re.compile("[\udc80-\udcff]")


def guess_encoding(data: bytes) -> str:
    import chardet

    guess = chardet.detect(data.translate(_TEXT_CONTROLS), max_bytes=len(data), include_encodings=_CANDIDATES)
    kind = _UNNAMED_BINARIES.get(data[:4])
    if kind or guess["encoding"] is None:
        kind = kind or f"binary data ({guess['mime_type']})"
        raise UnsupportedError(
            f"Received {kind}. Send delimited or fixed-width text, JSON, XML, a log "
            "or .xlsx, with or without gzip; if it is text after all, name its encoding."
        )
    name = codecs.lookup(guess["encoding"]).name
    return "utf-8" if name in ("ascii", "utf-8-sig") else name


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

    def __init__(self, encoding: str) -> None:
        self.encoding = codecs.lookup(encoding).name
        # The state and not the decoder itself, which cannot travel to a cluster.
        self._state: tuple[bytes, int] | None = None
        self._started = False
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
        if text and not self._started:
            text, self._started = text.removeprefix("\ufeff"), True
        return text + "\udcff" if final and self._state[0] else text

    def fault(self, text: str) -> str | None:
        """Why this text cannot be trusted, if it cannot."""
        if text.isascii():
            return None
        if mark := _UNDECODED.search(text):
            byte = ord(mark[0]) - 0xDC00
            return (
                f"the byte 0x{byte:02X} is not {self.encoding}; set the source's encoding to the one in use"
            )
        if not self.encoding.startswith("utf"):
            try:
                as_utf8 = text.encode(self.encoding).decode()
            except UnicodeError:
                return None
            # A few East Asian characters can be valid UTF-8 by chance.
            if not self._multibyte or sum(character > "\u07ff" for character in as_utf8) >= 2:
                return (
                    f"the bytes are UTF-8, which {self.encoding} would garble; "
                    f"send them as {self.encoding}, or set the source's encoding to utf-8"
                )
        return None

    def original(self, text: str) -> bytes:
        return text.encode(self.encoding, "surrogatepass" if "16" in self.encoding else "surrogateescape")

    def _check_mark(self, data: bytes) -> None:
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
