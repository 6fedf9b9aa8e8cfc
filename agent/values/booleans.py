"""Words for true and false. 0 and 1 are read too, but never make a column boolean by themselves."""

from agent.errors import Misfit

PAIRS = (
    ("true", "false"),
    ("yes", "no"),
    ("y", "n"),
    ("t", "f"),
    ("si", "no"),
    ("sí", "no"),
    ("ja", "nein"),
    ("oui", "non"),
    ("sim", "não"),
    ("wahr", "falsch"),
    ("vrai", "faux"),
    ("verdadero", "falso"),
)
BOOLEAN_WORDS = {word: word == pair[0] for pair in PAIRS for word in pair}


def spelt_boolean(text: str) -> bool | None:
    return {"1": True, "0": False}.get(text, BOOLEAN_WORDS.get(text.strip().lower()))


def read_boolean(text: str) -> bool:
    if (value := spelt_boolean(text)) is None:
        raise Misfit.of_value(text, "is not a word for true or false")
    return value
