"""Fields packed into one value: JSON text, and key=value pairs."""

from typing import Any

from agent.sdk import FieldTokenizer, Misfit, decode_whole, depth_of, read_pairs, with_words_apart

_MAX_DEPTH = 64


class JsonDecoder(FieldTokenizer):
    """The members of a JSON object; a JSON array becomes `items`."""

    named_by_data = True
    typed = True
    examples = {'{"id": "07", "n": 2}': {"id": "07", "n": 2}, "[1, 2]": {"items": [1, 2]}}

    def decode(self, value: Any) -> dict[str, Any] | None:
        if not isinstance(value, str) or not value.strip():
            return None
        decoded = decode_whole(value)
        if depth_of(decoded) > _MAX_DEPTH:
            raise Misfit.without_values(f"the JSON text is nested more than {_MAX_DEPTH} deep")
        if isinstance(decoded, list):
            return {"items": decoded}
        if decoded is not None and not isinstance(decoded, dict):
            raise Misfit.of_value(value, "is not a JSON object or array")
        return decoded


class KeyValueDecoder(FieldTokenizer):
    """logfmt, and pairs between commas, semicolons, pipes or ampersands. Text with no pair gives nothing."""

    named_by_data = True
    examples = {r'user= msg="say \"hi\"" n=2': {"user": None, "msg": 'say "hi"', "n": "2"}, "no pairs": None}

    def decode(self, value: Any) -> dict[str, Any] | None:
        return (read_pairs(value)[0] or None) if isinstance(value, str) else None


class PairsAmongWords(FieldTokenizer):
    """Pairs, where the words after a figure are no part of it. They are the field `words`."""

    named_by_data = True
    examples = {"slot=4 Opened from peer=a": {"slot": "4", "peer": "a", "words": "Opened from"}}

    def decode(self, value: Any) -> dict[str, Any] | None:
        return (with_words_apart(read_pairs(value)[0], "words") or None) if isinstance(value, str) else None


class LogfmtDecoder(FieldTokenizer):
    """Pairs between blanks, in which a word with no `=` is a key that is true."""

    named_by_data = True
    examples = {r'id=7 cached who="Zo\u00eb"': {"id": "7", "cached": True, "who": "Zoë"}}

    def decode(self, value: Any) -> dict[str, Any] | None:
        return (read_pairs(value, bare_keys=True)[0] or None) if isinstance(value, str) else None
