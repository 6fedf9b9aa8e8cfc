"""The built-in split counters."""

from agent.sdk import BaseSplitCounter, SplitCounter


class Comma(BaseSplitCounter):
    short_name = "csv"
    long_name = "Comma-separated values"
    text_true = "holds comma-separated values"
    separator = ","


class Tab(BaseSplitCounter):
    short_name = "tsv"
    long_name = "Tab-separated values"
    text_true = "holds tab-separated values"
    separator = "\t"


class Semicolon(BaseSplitCounter):
    short_name = "semicolon"
    long_name = "Semicolon-separated values"
    text_true = "holds semicolon-separated values"
    separator = ";"


class Pipe(BaseSplitCounter):
    short_name = "pipe"
    long_name = "Pipe-separated values"
    text_true = "holds pipe-separated values"
    separator = "|"


class Colon(BaseSplitCounter):
    short_name = "colon"
    long_name = "Colon-separated values"
    text_true = "holds colon-separated values"
    separator = ":"


class Space(BaseSplitCounter):
    short_name = "space"
    long_name = "Space-separated values"
    text_true = "holds space-separated values"
    separator = " "


class Tilde(BaseSplitCounter):
    short_name = "tilde"
    long_name = "Tilde-separated values"
    text_true = "holds tilde-separated values"
    separator = "~"


class Caret(BaseSplitCounter):
    short_name = "caret"
    long_name = "Caret-separated values"
    text_true = "holds caret-separated values"
    separator = "^"


class Hash(BaseSplitCounter):
    short_name = "hash"
    long_name = "Hash-separated values"
    text_true = "holds hash-separated values"
    separator = "#"


class UnitSeparator(BaseSplitCounter):
    short_name = "unit_separator"
    long_name = "ASCII unit separator-separated values"
    text_true = "holds ASCII unit separator-separated values"
    separator = "\x1f"


class ControlA(BaseSplitCounter):
    short_name = "control_a"
    long_name = "Control-A-separated values"
    text_true = "holds Control-A-separated values"
    separator = "\x01"


class Whitespace(SplitCounter):
    short_name = "whitespace"
    long_name = "Values between runs of white space"
    text_true = "holds values between runs of white space"

    def split(self, cell: str) -> list[str]:
        return cell.split()
