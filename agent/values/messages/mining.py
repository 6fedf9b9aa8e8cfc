"""Finding the templates of some messages. Those that differ in only a few words share one, with a slot for each."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator

from agent.values.messages.names import label_of, label_place, place_of_word_after
from agent.values.messages.naming import Naming
from agent.values.messages.pieces import FUNCTION_WORDS, USER_WORDS, Piece, is_a_verb
from agent.values.messages.templates import template_text
from agent.values.messages.tokens import LONGEST_LINE
from agent.values.names.words import words_of

MOST_TEMPLATES = 200
_MOST_PIECES = 120
_MOST_CLUSTERS = 40  # that one message is compared with
_ALIKE = 0.6  # the share of their words that two messages must have in common
_MANY = 3  # different words in one place, which make it a slot whatever they are
_FEWEST = 2  # messages, for a template

Shape = tuple[Piece, ...]
"""A message without the text of its values."""

_WORD_SLOT = Piece("", "name")
_DONE_BY_PEOPLE = frozenset(words_of("bought joined left logged ordered paid said signed wrote"))


def mine(lines: Iterable[str], is_private: Callable[[str], bool], naming: Naming) -> list[str]:
    """The lines' templates, commonest first. No template spells out a user's name, or a word that `is_private`."""
    cut = [
        (naming.pieces(line), count) for line, count in Counter(lines).items() if len(line) <= LONGEST_LINE
    ]
    users = {name for pieces, _ in cut for name in _users(pieces, naming)}
    shapes: defaultdict[Shape, Counter[Shape]] = defaultdict(Counter)
    for pieces, count in cut:
        if 0 < len(pieces) <= _MOST_PIECES:
            shape = _shape_of(pieces, lambda word: word.casefold() in users or is_private(word))
            shapes[_outline(shape)][shape] += count
    counts: Counter[Shape] = Counter()
    for alike in shapes.values():
        for cluster in _clusters(list(alike)):
            varying = _slots_of(cluster)
            for shape in cluster:
                counts[_with_slots(shape, varying)] += alike[shape]
    return [
        template_text(shape, naming)
        for shape, count in counts.most_common(MOST_TEMPLATES)
        if count >= _FEWEST
    ]


def _users(pieces: list[Piece], naming: Naming) -> Iterator[str]:
    for at, name in naming.names(pieces).items():
        if name == "user" or (label_of(pieces, at) or "").lower() in USER_WORDS:
            yield from set(pieces[at].text.casefold().split()) - FUNCTION_WORDS - USER_WORDS


def _shape_of(pieces: list[Piece], is_private: Callable[[str], bool]) -> Shape:
    blanked = tuple(piece._replace(text="") if piece.kind else piece for piece in pieces)
    words = _plain_words(blanked)
    private = {at for at in words if is_private(blanked[at].text) or _may_be_a_name(blanked, at)}
    named = private | {at for at, piece in enumerate(pieces) if piece.kind == "name" and piece.text.istitle()}
    return _with_slots(
        blanked, private | {at for at in words if at - 1 in named and blanked[at].text.istitle()}
    )


def _may_be_a_name(shape: Shape, at: int) -> bool:
    """Whether a word stands where a person's name would: `welcome back Name`, `NAME logged in`, `NAME : …`."""
    before, after = (shape[place] if 0 <= place < len(shape) else _WORD_SLOT for place in (at - 1, at + 1))
    word = shape[at].text
    is_an_owner = before.text == "of" and after.text in ("is", "was", "has")
    is_a_subject = (is_an_owner or after.text in _DONE_BY_PEOPLE) and not is_a_verb(word)
    is_a_proper_noun = word.istitle() and before.is_word and before.text.islower() and not is_a_verb(word)
    return (
        (is_a_subject and word.lower() not in USER_WORDS)
        or is_a_proper_noun
        or (after.text == ":" and after.spaced and word.islower())
    )


def _outline(shape: Shape) -> Shape:
    """What messages must have in common to be compared at all: their signs, keys and kinds of value."""
    return _with_slots(shape, _plain_words(shape))


def _plain_words(shape: Shape) -> set[int]:
    """The places of the words that are no keys."""
    keys = {at - 1 for at, piece in enumerate(shape) if piece.text == "="}
    return {at for at, piece in enumerate(shape) if piece.is_word} - keys


def _with_slots(shape: Shape, places: set[int]) -> Shape:
    return tuple(
        _WORD_SLOT._replace(spaced=piece.spaced) if at in places else piece for at, piece in enumerate(shape)
    )


def _clusters(shapes: list[Shape]) -> list[list[Shape]]:
    clusters: list[list[Shape]] = []
    for shape in shapes:
        home = next((each for each in clusters[:_MOST_CLUSTERS] if _are_alike(each[0], shape)), None)
        if home is None:
            clusters.append([shape])
        else:
            home.append(shape)
    return clusters


def _are_alike(one: Shape, other: Shape) -> bool:
    pairs = [(a, b) for a, b in zip(one, other, strict=True) if a.is_word or b.is_word]
    same = sum(a == b for a, b in pairs)
    return same >= _ALIKE * len(pairs) or same == len(pairs) - 1 > 0


def _labels_of(shape: Shape) -> set[int | None]:
    values = [at for at, piece in enumerate(shape) if piece.kind]
    return {place(shape, at) for at in values for place in (label_place, place_of_word_after)}


def _slots_of(cluster: list[Shape]) -> set[int]:
    """Two verbs in one place, or two names for a value, make two templates."""
    labels = {place for shape in cluster for place in _labels_of(shape)}
    slots = set()
    for at, pieces in enumerate(map(set, zip(*cluster, strict=True))):
        words = [piece.text for piece in pieces if piece.is_word]
        may_be_values = at > 0 and at not in labels and not any(map(is_a_verb, words))
        if len(pieces) > 1 and (may_be_values or sum(not is_a_verb(word) for word in words) >= _MANY):
            slots.add(at)
    return slots
