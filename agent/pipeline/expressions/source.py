"""From an expression's text to its syntax tree, and from a place in the tree back to the text."""

import ast
import keyword
import re
import unicodedata
import warnings

from agent.errors import Misfit, shown
from agent.pipeline.expressions import lambdas
from agent.values.numeric.numbers import Number, exact

LONGEST, DEEPEST = 20_000, 100

_SHOWN_WHOLE = 120  # characters
_ODD_NAME = 'write a field whose name is no plain word as field("Paid Date")'
_OPERATORS = ("and", "or", "not", "in", "is", "if", "else", "None", "True", "False")
_WORD = rf"\b(?!(?:{'|'.join(_OPERATORS)})\b)\w+"
_HINTS = (
    (r"&&|\|\||!(?![=rs])|\b(?:AND|OR|NOT|IN)\b", "write and, or, not and in as Python does"),
    (r"=~", 'write matches(text, r"...")'),
    (r"(?<![=!<>])=(?!=)", "to compare, write =="),
    (rf"\b(?:{'|'.join(sorted(set(keyword.kwlist) - set(_OPERATORS)))})\b", _ODD_NAME),
    (rf"[@$]|\[\*\]|{_WORD} +{_WORD}", _ODD_NAME),
    (r'(?<![\w)\]"])\.[^\W\d]', "write a field without a dot before it"),
)
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")


class Source:
    def __init__(self, text: str) -> None:
        if len(text) > LONGEST:
            raise Misfit(f"an expression may have {LONGEST:,} characters at most")
        self.text = text.strip()
        is_lambda = lambdas.is_lambda(self.text)
        python = lambdas.as_python(self.text) if is_lambda else self.text
        # Brackets let it run over several lines. The line before it leaves its columns as they are.
        self._python = f"(\n{python}\n)"
        self._lines = self._python.encode(errors="replace").splitlines(keepends=True)
        tree = self._parse()
        if _depth(tree) > DEEPEST:
            raise Misfit(f"an expression may be nested {DEEPEST} deep at most")
        self.tree: ast.expr = lambdas.Translation(self.segment).visit(tree) if is_lambda else tree

    def _parse(self) -> ast.expr:
        try:
            with warnings.catch_warnings(action="ignore"):  # of "\d", which means what its writer meant
                tree = ast.parse(self._python, mode="eval").body
        except SyntaxError as error:
            raise self._explained(error) from None
        except (RecursionError, MemoryError, ValueError):
            raise Misfit(f"{shown(self.text)} is nested too deeply, or is not text") from None
        if tree.lineno == 1:
            raise self._at(0, "it is empty, or is more than one expression")
        return tree

    def _explained(self, error: SyntaxError) -> "Mistake":
        python = self._python[2:-2]
        bare = _QUOTED.sub(lambda quoted: '"' * len(quoted[0]), python)
        for signs, advice in _HINTS:
            if found := re.search(signs, bare):
                return self._at(found.start(), advice)
        if bare.count("(") > bare.count(")"):
            advice = "Inside {...} in YAML, an expression with a comma needs quotes around it"
            return self._at(len(bare), f"a bracket is still open. {advice}")
        line = error.lineno or 2  # the expression starts on the second
        if line > python.count("\n") + 2:
            return self._at(len(python), "it is not finished")
        lines_before = python.splitlines(keepends=True)[: max(0, line - 2)]
        place = sum(map(len, lines_before)) + (error.offset or 1) - 1
        return self._at(place, re.split(r"\. | \(detected", error.msg)[0])

    def _offset(self, line: int, column: int) -> int:
        """The place in the text of a line and a column. `ast` counts columns in bytes."""
        lines_before, own_line = b"".join(self._lines[1 : line - 1]), b"".join(self._lines[line - 1 : line])
        return len((lines_before + own_line[:column]).decode(errors="replace"))

    def segment(self, node: ast.expr) -> str:
        end = self._offset(node.end_lineno or 0, node.end_col_offset or 0)
        return self.text[self._offset(node.lineno, node.col_offset) : end]

    def quoted(self, node: ast.expr) -> str:
        text = " ".join(self.segment(node).split())
        return text if len(text) <= _SHOWN_WHOLE else text[:_SHOWN_WHOLE] + "..."

    def name(self, node: ast.Name | ast.Attribute) -> str:
        """A name as it is written, since Python would turn the µ of `took_µs` into another letter."""
        read = node.id if isinstance(node, ast.Name) else node.attr
        written = re.split(r"[\s.]", self.segment(node))[-1]
        return written if unicodedata.normalize("NFKC", written) == read else read

    def number(self, node: ast.expr, read: float) -> Number:
        """A number with all the digits that are written."""
        written = self.segment(node).replace("_", "")
        try:
            return exact(written) if float(written) == read else read
        except (ValueError, ArithmeticError):
            return read

    def mistake(self, node: ast.expr, fault: str) -> "Mistake":
        return self._at(self._offset(node.lineno, node.col_offset), fault)

    def _at(self, place: int, fault: str) -> "Mistake":
        place = max(0, min(place, len(self.text)))
        start = max(0, place - _SHOWN_WHOLE // 2) if len(self.text) > _SHOWN_WHOLE else 0
        near = re.sub(r"\s", " ", self.text[start : start + _SHOWN_WHOLE])
        return Mistake(f"at character {place + 1} of `{'...' if start else ''}{near}`, {fault}")


class Mistake(Misfit):
    """A fault of an expression that names its place."""


def _depth(tree: ast.AST) -> int:
    depth, level = 0, [tree]
    while level := [child for node in level for child in ast.iter_child_nodes(node)]:
        depth += 1
    return depth
