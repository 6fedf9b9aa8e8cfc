"""Words that programs use for the severity of a log line."""

from collections.abc import Sequence

from agent.values.text.lazy import compile_lazily

LEVEL = (
    r"(?i:trace|debug[1-5]?|info(?:rmation(?:al)?)?|notice|warn(?:ing)?|error|severe|fatal|crit(?:ical)?"
    r"|alert|emerg(?:ency)?|panic|verbose|fine(?:r|st)?|err|dbg|inf|wrn|trc|ftl|crt|vrb|dbug|trce)"
    # Everyday words and stumps count only in the spelling that logs give them.
    r"|LOG|STATEMENT|DETAIL|HINT|CONTEXT|CONFIG|System|SUCCESS|AUDIT|NOTE|Note|DEBU|DEB|ERRO|EROR|FATA|TRAC|WAR|MIL"
    r"|FAIL|fail(?=:)"
)
# Beside a slash it is part of a path, unless it is in capitals.
LEVEL_WORD = compile_lazily(
    rf"(?<!\w)(?:(?=[A-Z]{{3}})(?:{LEVEL})(?!\w)|(?<!/)(?:{LEVEL})(?![\w/]|\.[A-Za-z]))"
)
# `System` is as often a channel or a sentence's first word, so it is a level only in the place of these.
SURE_LEVEL = compile_lazily(rf"(?!System){LEVEL_WORD.pattern}")
_MOST_LEVELS, _KNOWN_SHARE = 12, 0.25


def is_level(text: str) -> bool:
    return LEVEL_WORD.fullmatch(text) is not None


def are_levels(words: Sequence[str]) -> bool:
    """Whether the words in one place are levels: a few short ones, of which a good share are known."""
    distinct = set(words)
    if len(distinct) > _MOST_LEVELS or not all(len(word) > 2 and word.isalnum() for word in distinct):
        return False
    is_sure = any(map(SURE_LEVEL.fullmatch, distinct))
    return is_sure and sum(map(is_level, words)) >= _KNOWN_SHARE * len(words)
