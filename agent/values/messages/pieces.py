"""Which tokens of a message are its values, and which its constant text."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from agent.values.messages.tokens import SHAPES, UNCUTTABLE, Token, scan
from agent.values.names.words import words_of
from agent.values.text.lazy import compile_lazily
from agent.values.text.pairs import SENTENCE_KEYS

PREPOSITIONS = frozenset(words_of("after as at by for from in into of on over port to via with"))
FILLERS = frozenset(words_of("a an are is the was were"))
"""Words that may stand between a name and its value."""
FUNCTION_WORDS = FILLERS | frozenset(
    words_of(
        "all and any be been but can cannot could did does had has have if it its may must no not or should "
        "so our than that their then this when which while will would your"
    )
)
USER_WORDS = frozenset(words_of("account login owner user username"))
ADDRESSES = ("ipv4", "ipv6")
QUANTITIES = ("duration", "size", "percent")
MEASURED = (*QUANTITIES, "number")

_OF_A_LOGIN = re.compile(r"(?i)auth(?:enticat\w+)?|pass(?:word|wd)|publickey|log[io]n|negotiate")
# The word after one of these is a value, unless it goes on with the sentence.
_NOUNS = USER_WORDS | frozenset(
    words_of("bucket database device group host hostname interface queue role table tenant topic")
)
_QUOTING_WORDS = frozenset(words_of("command query said sql statement"))
_LEADS_TO_A_NAME = frozenset(words_of("as by for from"))
_GOES_ON = re.compile(
    r"(?i)\w{3,}(?:ed|ion|[ai]ble)|\w{2,}ing|address|down|error|exists|failure|id|ip|logs?|name|number|size|space|state|up"
)
# Names end as verbs do, so after a word for a user only these are verbs.
_SAID_OF_USERS = re.compile(
    r"(?i)(?:un|dis|re)?(?:log|sign|add|creat|delet|remov|updat|chang|fail|den|lock|block|authent|authori|connect"
    r"|request|regist|sess|us|exceed|reject|accept|disab|enab|expir|start|stop|cancel|specif|defin|provid|suppl"
    r"|verif|valid|attempt|tr|clos|open|complet|succeed|finish|requir|miss|inform|configur|permiss|match|load)"
    r"[a-z]{0,5}(?:ed|ing|ion)|[a-z]{1,8}(?<!ed)(?<!ing)(?<!ion)"
)
_LABEL = re.compile(r"[^\W\d]++|[A-Z][a-z]++@[A-Z][a-z]++")
_HUMP = re.compile("[a-z][A-Z][a-z]")
_OPENS_WITH_A_KEY = re.compile(r"\w+=")
_SEPARATORS, _TRAILING = frozenset(",;|&"), frozenset(".:,;")
_ONE_VALUE = compile_lazily(
    "|".join(f"(?P<{kind}>{SHAPES[kind]})" for kind in SHAPES if kind in (*UNCUTTABLE, "figure", "digits"))
)
_SHORTEST_LEAD = 3  # tokens before a colon, for what follows it to be a reason and not the message itself


class Piece(NamedTuple):
    text: str
    kind: str | None = None
    """The kind of value, or None if the piece is constant text."""
    spaced: bool = False
    """Whether a blank stands before the piece."""

    @property
    def is_word(self) -> bool:
        return self.kind is None and self.text[0].isalpha()


def pieces_of(line: str) -> list[Piece]:
    return _Cutter(line).pieces()


def constant_at(pieces: Sequence[Piece], at: int) -> str:
    """The constant text at a place. It is empty where the piece is a value, and past either end."""
    return pieces[at].text if 0 <= at < len(pieces) and pieces[at].kind is None else ""


def speaks_of_a_login(pieces: Sequence[Piece]) -> bool:
    opens_as_sshd = (
        constant_at(pieces, 0) in ("Accepted", "Failed", "Postponed") and constant_at(pieces, 2) == "for"
    )
    has_a_port = any(piece.text == "port" for piece in pieces)
    return (opens_as_sshd and has_a_port) or any(
        _OF_A_LOGIN.fullmatch(each.text) for each in pieces if not each.kind
    )


def is_a_verb(word: str) -> bool:
    return _GOES_ON.fullmatch(word) is not None or word.lower() in FUNCTION_WORDS | PREPOSITIONS


def _goes_on(word: str, before: str) -> bool:
    """Whether the word continues the sentence, and so is no value."""
    is_a_users_name = before in USER_WORDS and not _SAID_OF_USERS.fullmatch(word)
    return word.lower() in _NOUNS or (is_a_verb(word) and not is_a_users_name)


_NOTHING = Token("end", "", -1, -1)


class _Cutter:
    def __init__(self, line: str) -> None:
        self._line, self._tokens = line, scan(line)
        self._count = len(self._tokens)
        self._tokens += [_NOTHING] * 3  # so that a look past either end finds nothing

    def pieces(self) -> list[Piece]:
        pieces, at = [], 0
        while at < self._count:
            token, spaced = self._tokens[at], at > 0 and self._is_spaced(at)
            kind, end = self._longer_value(at)
            if end > at + 1:
                pieces.append(Piece(self._line[token.start : self._tokens[end - 1].end], kind, spaced))
            elif token.text == "(s)":
                pieces.append(Piece(token.text, None, spaced))
            elif token.kind in ("quoted", "bracketed"):
                pieces += _unwrapped(token, spaced)
            else:
                pieces.append(Piece(token.text, self._kind(at), spaced))
            at = max(end, at + 1)
        return pieces

    def _is_spaced(self, at: int) -> bool:
        return self._tokens[at].start != self._tokens[at - 1].end

    def _is_key(self, at: int) -> bool:
        token, sign, after = self._tokens[at], self._tokens[at + 1], self._tokens[at + 2]
        return sign.text == "=" and after.text != "=" and token.kind in ("word", "name")

    def _is_after_key(self, at: int) -> bool:
        """In `OUT= MAC=1`, the first key has no value."""
        return self._is_key(at - 2) and self._is_spaced(at) == self._is_spaced(at - 1)

    def _longer_value(self, at: int) -> tuple[str, int]:
        """The kind of a value of several tokens that starts here, and where it ends."""
        if self._is_after_key(at):
            if self._runs_on(at):
                return "text", self._trimmed(at, self._next_pair(at))
            return "bare", self._trimmed(at, self._end_of_bare(at))
        if self._tokens[at - 1].text == ":" and self._is_spaced(at):
            end = self._trimmed(at, self._count)
            if self._tokens[at - 2].text.lower() in _QUOTING_WORDS or self._is_a_reason(at, end):
                return "text", end
        return "", at

    def _is_a_reason(self, at: int, end: int) -> bool:
        """Whether the tokens are plain words that end the message, as in `open failed: no such file`."""
        are_plain = all(token.kind == "word" for token in self._tokens[at:end])
        return at >= _SHORTEST_LEAD and are_plain and not any(map(self._is_cued, range(at + 1, end)))

    def _runs_on(self, at: int) -> bool:
        """Whether a value may hold blanks: its key speaks of a sentence, or a sign ends it."""
        if self._tokens[at].kind not in ("word", "path") or self._tokens[at + 1].kind in ("bracketed", "end"):
            return False
        end = self._next_pair(at)
        return self._tokens[at - 2].text.lower() in SENTENCE_KEYS or self._tokens[end].text in _SEPARATORS

    def _next_pair(self, at: int) -> int:
        for end in range(at + 1, self._count):
            if self._is_key(end):
                return end - (self._tokens[end - 1].text in _SEPARATORS)
        return self._count

    def _end_of_bare(self, at: int) -> int:
        end = at + 1
        while end < self._count and not self._is_spaced(end):
            if self._tokens[end].text in _SEPARATORS and self._is_key(end + 1):
                break
            end += 1
        return at if self._tokens[at].text in _SEPARATORS else end

    def _trimmed(self, at: int, end: int) -> int:
        while end > at and self._tokens[end - 1].text in _TRAILING:
            end -= 1
        return end

    def _kind(self, at: int) -> str | None:
        token = self._tokens[at]
        if token.kind in ("sign", "rest") or (self._is_key(at) and not self._is_after_key(at)):
            return None
        if token.kind == "word":
            return "name" if self._is_after_key(at) or self._is_cued(at) or self._is_a_code(at) else None
        if token.kind == "name":
            return None if self._is_a_label(at) else "name"
        return token.kind

    def _is_a_label(self, at: int) -> bool:
        """Whether a name labels what follows it, as in `pam_unix(…)` and `rows_sent: 3`."""
        following = self._tokens[at + 1]
        if self._is_after_key(at) or not _LABEL.fullmatch(self._tokens[at].text):
            return False
        is_called = following.text.startswith("(") and not self._is_spaced(at + 1)
        return is_called or (following.text == ":" and self._tokens[at + 2].kind != "end")

    def _is_cued(self, at: int) -> bool:
        """Whether what stands before a plain word shows it to be a value."""
        before, following = self._tokens[at - 1].text.lower(), self._tokens[at + 1]
        ends_here = following.kind in ("end", "sign", "bracketed") and following.text not in (":", "=")
        if before == ":":
            is_before_a_label = self._tokens[at + 2].text == ":" and self._tokens[at + 1].text[:1].isupper()
            return self._tokens[at - 2].kind in ("word", "name") and (ends_here or is_before_a_label)
        if _goes_on(self._tokens[at].text, before):
            return False
        if before in _LEADS_TO_A_NAME:
            return ends_here or following.text in PREPOSITIONS
        return before in _NOUNS and following.text not in (":", "=")

    def _is_a_code(self, at: int) -> bool:
        """Whether capitals make the word a value: `state UP` and `event AdminReset`, but not the label in `PID 12`."""
        text, following = self._tokens[at].text, self._tokens[at + 1]
        if len(text) < 2 or not (text.isupper() or _HUMP.search(text) or text == "localhost"):
            return False
        if following.text == ":":
            return self._tokens[at + 2].kind in ("word", "sign", "end")
        return following.kind in ("word", "sign", "end", "bracketed", "path", "url")


def _unwrapped(token: Token, spaced: bool) -> list[Piece]:
    """Quotes and brackets are constant, and what they hold is one value unless it is pairs."""
    opener, inside, closer = token.text[0], token.text[1:-1], token.text[-1]
    if token.kind == "bracketed" and _OPENS_WITH_A_KEY.match(inside) and not inside[-1].isspace():
        return [Piece(opener, None, spaced), *pieces_of(inside), Piece(closer)]
    kind = match.lastgroup if (match := _ONE_VALUE.fullmatch(inside)) else "text"
    is_text = (token.kind, kind) == ("quoted", "number")
    return [Piece(opener, None, spaced), Piece(inside, "text" if is_text else kind), Piece(closer)]
