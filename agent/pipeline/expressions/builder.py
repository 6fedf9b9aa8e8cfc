"""Building a syntax tree into closures, and checking its types against a schema on the way."""

import ast
import re
import sys
from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from agent.errors import Misfit, did_you_mean
from agent.pipeline.expressions import operators
from agent.pipeline.expressions.functions import FUNCTIONS
from agent.pipeline.expressions.references import WORDS, path_in, reference
from agent.pipeline.expressions.shortcuts import shortcut
from agent.pipeline.expressions.source import Mistake, Source
from agent.pipeline.expressions.terms import (
    LARGEST_REPEAT,
    TEXTS,
    VARIES,
    Evaluate,
    Term,
    check_size,
    constant,
    either,
    in_words,
    size_of,
)
from agent.pipeline.expressions.work import Work
from agent.schema import TEXT, FieldType, Schema
from agent.schema.model import EMPTY
from agent.values.numeric.arithmetic import as_decimal

_BOOLEAN, _LIST, _MIXED = FieldType("boolean"), FieldType("list"), FieldType("mixed")
_FORMAT = re.compile(r"(?s)(?:.?[<>=^])?[-+ ]?0?\d{0,3},?(?:\.\d{1,2})?[bdeEfFgGosxX%]?")
_SUBSET = (
    "expressions have literals, lists, fields, arithmetic, comparisons, and, or, not, if, f-strings and calls"
)


class Builder:
    def __init__(self, source: Source, schema: Schema) -> None:
        self._source, self._schema = source, schema
        self.work = Work()
        self._builders: dict[type, Callable[[Any], Term]] = {
            ast.Constant: self._literal,
            ast.Name: lambda node: constant(WORDS[node.id]),
            ast.List: self._list,
            ast.Tuple: self._list,
            ast.JoinedStr: self._text,
            ast.FormattedValue: self._formatted,
            ast.Attribute: self._attribute,
            ast.Subscript: self._subscript,
            ast.UnaryOp: self._unary,
            ast.BinOp: lambda node: self._arithmetic(
                node, self.term(node.left), type(node.op), self.term(node.right)
            ),
            ast.Compare: self._comparison,
            ast.BoolOp: lambda node: self._logic(node, self.term),
            ast.IfExp: self._choice,
            ast.Call: self._call,
        }

    def term(self, node: ast.expr) -> Term:
        try:
            path = path_in(node, self._source)
            if path and not (isinstance(node, ast.Subscript) and isinstance(path[-1], int)):
                return reference(path, self._schema)
            if type(node) not in self._builders:
                raise Misfit(f"this cannot be used: {_SUBSET}")
            return self._builders[type(node)](node)
        except Mistake:
            raise
        except Misfit as misfit:
            raise self._source.mistake(node, str(misfit)) from None

    def condition(self, node: ast.expr) -> Term:
        if isinstance(node, ast.BoolOp):
            return self._logic(node, self.condition)._replace(type=_BOOLEAN)
        self._refuse_logstash(node)
        term = self.term(node)
        if isinstance(node, ast.Compare) or (isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)):
            return term
        if isinstance(term.value, str):
            raise self._source.mistake(
                node, "this is text, not a condition. Leave its quotes out, or compare it"
            )
        return self._applied(node, operators.is_true, [term], _BOOLEAN)

    def _refuse_logstash(self, *nodes: ast.expr) -> None:
        """Logstash's `[level]` is a list to Python, which would be true, and hold no tag."""
        for node in nodes:
            match node:
                case ast.List([ast.Name(name)]) if name not in WORDS:
                    raise self._source.mistake(
                        node, f"this is a list. For the field, write {name}, and a.b for [a][b]"
                    )

    def _applied(
        self,
        node: ast.expr,
        operate: Callable[..., Any],
        operands: Sequence[Term],
        gives: FieldType,
        item: FieldType = EMPTY,
    ) -> Term:
        """Build an operation. One on constants is worked out now, so that its faults show before the first event."""
        if all(operand.value is not VARIES for operand in operands):
            value = operate(*(operand.value for operand in operands))
            if size_of(value) <= LARGEST_REPEAT:
                return constant(value)._replace(type=gives if gives.name in TEXTS else EMPTY.widened(value))
        return Term(
            self.work.operation(self._source.quoted(node), operate, [each.evaluate for each in operands]),
            gives,
            item,
        )

    def _literal(self, node: ast.Constant) -> Term:
        value: Any = self._source.number(node, node.value) if isinstance(node.value, float) else node.value
        if isinstance(node.value, str):
            if re.search("[\ud800-\udfff]", value):
                raise Misfit("the text is not Unicode")
        elif type(node.value) in (int, float):
            as_decimal(value)
        elif not isinstance(value, bool | None):
            raise Misfit(f"this cannot be used: {_SUBSET}")
        return constant(value)

    def _list(self, node: ast.List | ast.Tuple) -> Term:
        def listed(*items: Any) -> list[Any]:
            check_size(sum(map(size_of, items)))
            return list(items)

        items = list(map(self.term, node.elts))
        if all(item.value is not VARIES for item in items):
            return constant(listed(*(item.value for item in items)))
        return self._applied(node, listed, items, _LIST, either(items)[0])

    def _text(self, node: ast.JoinedStr) -> Term:
        def joined(*pieces: str | None) -> str | None:
            if None in pieces:
                return None
            check_size(sum(map(size_of, pieces)))
            return "".join(filter(None, pieces))

        return self._applied(node, joined, list(map(self.term, node.values)), TEXT)

    def _formatted(self, node: ast.FormattedValue) -> Term:
        spec = self.term(node.format_spec).value if node.format_spec else ""
        if node.conversion not in (-1, ord("s")) or spec is VARIES or not _FORMAT.fullmatch(spec or ""):
            raise Misfit("a value in an f-string may only have a format such as :.2f, :05d, :, or :>10")
        return self._applied(
            node,
            lambda value: None if value is None else operators.formatted(value, spec),
            [self.term(node.value)],
            TEXT,
        )

    def _attribute(self, node: ast.Attribute) -> Term:
        return self._item(node, self.term(node.value), constant(self._source.name(node)))

    def _subscript(self, node: ast.Subscript) -> Term:
        self._refuse_logstash(node.value)
        whole = self.term(node.value)
        if not isinstance(cut := node.slice, ast.Slice):
            return self._item(node, whole, self.term(cut))
        if cut.step or not whole.may_be([*TEXTS, "list"]):
            raise Misfit("only text or a list can be cut, and only as [start:end]")
        bounds = [
            self.term(bound) if bound else constant(end)
            for bound, end in ((cut.lower, 0), (cut.upper, sys.maxsize))
        ]
        gives = TEXT if whole.type.name in TEXTS else whole.type
        return self._applied(node, operators.slice_of, [whole, *bounds], gives, whole.item)

    def _item(self, node: ast.expr, whole: Term, key: Term) -> Term:
        is_named = whole.may_be(["object"]) and key.may_be(TEXTS)
        if not (is_named or (whole.may_be([*TEXTS, "list"]) and key.may_be(["integer"]))):
            raise Misfit(f"{in_words(whole.type.name)} has no such field or item")
        item = self._schema.unlisted if whole.item == EMPTY else whole.item
        gives = TEXT if whole.type.name in TEXTS else item
        return self._applied(node, operators.item_of, [whole, key], gives)

    def _unary(self, node: ast.UnaryOp) -> Term:
        if isinstance(node.op, ast.Not):
            test = self.condition(node.operand).evaluate
            return Term(lambda event: not test(event), _BOOLEAN)
        sign = {ast.USub: ast.Sub, ast.UAdd: ast.Add}.get(type(node.op), ast.Invert)
        return self._arithmetic(node, constant(0), sign, self.term(node.operand))

    def _arithmetic(self, node: ast.expr, left: Term, sign: type, right: Term) -> Term:
        if sign not in operators.ARITHMETIC:
            raise Misfit("there is no such operator; there are + - * / // % **, and, or and not")
        overloads = operators.ARITHMETIC[sign]
        if sign is ast.Mult and isinstance(left.value, str):
            overloads = [operators.REPEAT]
        fitting = [each for each in overloads if left.may_be(each.left) and right.may_be(each.right)]
        if not fitting:
            raise Misfit(operators.cannot_combine(left.type.name, right.type.name))
        gives = fitting[0].gives(left.type, right.type)
        if self._schema.unknown and EMPTY in (left.type, right.type):
            gives = EMPTY  # a sample will show it
        elif sign is ast.Add and len(fitting) > 1:
            gives = _MIXED
        return self._applied(
            node, operators.by_types(overloads), [left, right], gives, left.item.either(right.item)
        )

    def _comparison(self, node: ast.Compare) -> Term:
        self._refuse_logstash(node.left, *node.comparators)
        tests = []
        terms = list(map(self.term, [node.left, *node.comparators]))
        for sign, (left, right) in zip(map(type, node.ops), pairwise(terms), strict=True):
            operators.check_comparable(sign, left, right)
            test = self._applied(node, operators.COMPARISONS[sign], [left, right], _BOOLEAN).evaluate
            tests.append(shortcut(left, sign, right, test))
        if len(tests) > 1 and any(
            isinstance(part, ast.Compare) for each in node.comparators for part in ast.walk(each)
        ):
            raise Misfit("a chain of comparisons cannot hold another. Join them with and")
        return Term(_all_of(tests), _BOOLEAN)

    def _logic(self, node: ast.BoolOp, build: Callable[[ast.expr], Term]) -> Term:
        terms = list(map(build, node.values))
        join = _all_of if isinstance(node.op, ast.And) else _any_of
        return Term(join([term.evaluate for term in terms]), *either(terms))

    def _choice(self, node: ast.IfExp) -> Term:
        test, terms = self.condition(node.test).evaluate, [self.term(node.body), self.term(node.orelse)]
        one, other = (term.evaluate for term in terms)
        return Term(lambda event: one(event) if test(event) else other(event), *either(terms))

    def _call(self, node: ast.Call) -> Term:
        name = node.func.id if isinstance(node.func, ast.Name) else getattr(node.func, "attr", "")
        if name not in FUNCTIONS:
            hint = " Write FIELD != None." if name in ("exists", "defined") else did_you_mean(name, FUNCTIONS)
            raise Misfit(f"there is no function {name!r}.{hint}")
        function = FUNCTIONS[name]
        if node.keywords or not isinstance(node.func, ast.Name) or not function.takes(len(node.args)):
            raise Misfit(f"it is called as {function.signature}")
        given, taken = list(map(self.term, node.args)), []
        for place, (argument, term) in enumerate(zip(node.args, given, strict=True)):
            try:
                taken.append(function.argument(place, term, self._source.quoted(argument)))
            except Misfit as misfit:
                raise self._source.mistake(argument, str(misfit)) from None
        gives, item = function.gives(given)
        if function.is_lazy:
            return Term(function.lazily(given), gives, item)
        return self._applied(node, function.bound(taken), given, gives, item)


def _all_of(tests: list[Evaluate]) -> Evaluate:
    """Join tests with `and`. It is done in halves, so that a long run does not nest deeply."""
    if len(tests) == 1:
        return tests[0]
    first, second = _all_of(tests[: len(tests) // 2]), _all_of(tests[len(tests) // 2 :])
    return lambda event: first(event) and second(event)


def _any_of(tests: list[Evaluate]) -> Evaluate:
    if len(tests) == 1:
        return tests[0]
    first, second = _any_of(tests[: len(tests) // 2]), _any_of(tests[len(tests) // 2 :])
    return lambda event: first(event) or second(event)
