import ast
import operator
from decimal import Decimal
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from agent.errors import Misfit, PipelineError, attempt
from agent.pipeline.expressions import parsed
from agent.pipeline.expressions.functions import FUNCTIONS
from agent.pipeline.expressions.operators import COMPARISONS
from agent.schema import Schema
from agent.values.jsontext import encode
from agent.values.numeric.numbers import exact
from tests.helpers import enrich

EVENT = {
    "n": 7,
    "price": 0.1,
    "big": 12345678901234567890123,
    "name": "Bolt",
    "code": "500",
    "flag": "false",
    "none": None,
    "items": [{"qty": 2}, {"qty": 1}],
    "user": {"id": 4, "first name": "A"},
    "Paid Date": "2024-03-25",
    "a.b": 3,
    "took_µs": 5,
    "at": "2024-03-25T09:00:00+01:00",
}
ANY = Schema(unknown="a test")
SHAPE = {
    "price": "decimal",
    "qty": "integer",
    "name": "text",
    "day": "text",
    "tags": "list",
    "tags[*]": "text",
}


def result_of(expression, event=EVENT):
    return enrich({"set": {"field": "out", "to": expression}}, [event])


def value_of(expression, event=EVENT):
    result = result_of(expression, event)
    assert result["errors"] == []
    return result["events"][0]["out"]


def refusal_of(expression):
    steps = [
        {"timestamp": {"field": "day", "format": "%Y-%m-%d"}},
        {"set": {"field": "out", "to": expression}},
    ]
    shape = {name: {"type": kind} for name, kind in SHAPE.items()}
    with pytest.raises(PipelineError) as refusal:
        enrich({"steps": steps, "shape": shape, "proved_on": {"records": 1}}, [])
    [problem] = refusal.value.problems
    return problem


@pytest.mark.parametrize("name", sorted(FUNCTIONS.keys() - {"error"}))
@pytest.mark.usefixtures("numbers_as_steps_leave_them")
def test_a_function_gives_what_its_examples_and_its_declaration_say(name):
    assert FUNCTIONS[name].examples
    for call, expected in FUNCTIONS[name].examples.items():
        assert encode(value_of(call)) == encode(expected)
        declared = parsed(call).value(ANY).type
        assert declared.name == "empty" or declared.widened(expected).name == declared.name


@pytest.mark.parametrize(
    "name", [name for name, each in FUNCTIONS.items() if not each.is_lazy and name != "field"]
)
def test_a_function_gives_none_for_none_and_refuses_what_it_cannot_take(name):
    call = next(
        node
        for node in ast.walk(ast.parse(next(iter(FUNCTIONS[name].examples))))
        if isinstance(node, ast.Call)
    )
    for place in range(len(call.args)):
        if FUNCTIONS[name].kind(place).is_written:
            continue
        arguments = [ast.unparse(argument) for argument in call.args]
        arguments[place] = "x"
        evaluate = parsed(f"{name}({', '.join(arguments)})").value(ANY).evaluate
        assert evaluate(EVENT) is None
        for odd in (
            True,
            -1,
            10**30,
            -2.5,
            Decimal("1e999999"),
            "",
            "é",
            "0001-01-01",
            "9999-12-31T23:59:59-12:00",
            [],
            [[]],
            [1, "a"],
            {},
        ):
            if (value := attempt(evaluate, EVENT | {"x": odd})) is not Misfit:
                encode(value)


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("price * 3", "0.3"),
        ("price + 0.2 == 0.3", "true"),
        ("big + 1", "12345678901234567890124"),
        ("big * price", "1234567890123456789012.3"),
        ("0.12345678901234567890123 * n", "0.86419752308641975230861"),
        ("n / 2", "3.5"),
        ("1 / (n - 4)", "0.3333333333333333333333333333"),
        ("big * big / (n + 4) > 0 and 10 ** 40 / 3 - 10 ** 40 // 3", "0.33333333333333"),
        ("-n // 2", "-4"),
        ("-7.5 % 2", "0.5"),
        ("-price * 0", "0.0"),
        ("2 ** n", "128"),
        ("2 ** -2", "0.25"),
        ("(n + 2) ** 0.5", "3.0"),
        ('name + "s"', '"Bolts"'),
        ('"-" * 3', '"---"'),
        ("[n] + [1]", "[7,1]"),
        ("1 < n <= 7", "true"),
        ('"ol" in name and n not in (1, 2) and "id" in user', "true"),
        ('code in [404, "404", "500"]', "true"),
        ('n == "n/a"', "false"),
        ('"big" if n > 5 else "small"', '"big"'),
        ('none or "default"', '"default"'),
        ("n > 100 and 1 / (n - 7)", "false"),
        ("coalesce(n, int(name))", "7"),
        (
            'f"{name}-{n:03d} {price:.2f} {big:,} {0.125:.2f}"',
            '"Bolt-007 0.10 12,345,678,901,234,567,890,123 0.13"',
        ),
        ("items[1].qty + items[-2]['qty'] + user.id", "7"),
        ('user["first name"] + name[0] + name[1:3]', '"ABol"'),
        ('field("Paid Date")', '"2024-03-25"'),
        ("a.b + took_µs", "8"),
        ("n > 1\n  and true  # a comment\n  and none is null", "true"),
        ('at == "2024-03-25T08:00:00Z" and at < "2024-03-25T08:30:00Z" and at >= "2024-03-25"', "true"),
        ('seconds_between("2016-12-31T23:59:59.999999999Z", "2017-01-01T00:00:00Z")', "1e-9"),
        ('in_network("::ffff:10.0.0.1", "10.0.0.0/8")', "true"),
        ("missing + 1", "null"),
        ("missing.inner[3]", "null"),
        ("items[5].qty", "null"),
        ('f"{missing}!"', "null"),
        ('sum(field("items[*].price"))', "null"),
        (
            "[missing < 1, missing >= 1, missing == None, missing != 1, missing in [1], not missing]",
            "[false,false,true,true,false,true]",
        ),
        ("""lambda: "user.id" > 3 AND !("name" == 'it''s')""", "true"),
        ("""lambda: if(defined("Paid Date"), str_upcase("name"), 'no')""", '"BOLT"'),
        ("""lambda: "items[1].qty" =< "n" rem 4 OR FALSE""", "true"),
        ("""lambda: ["items[2]", "a*b", -"n" div 2, -"n" rem 2]""", '[{"qty":1},3,-3,-1]'),
        ("""lambda: [hour(1711357500000), hour("at"), now() > 1711357500000]""", "[9,9,true]"),
        ('field("items[1]")', '{"qty":1}'),
        (
            '[at[:19] > "2024-03-25 12:00:00", at > "2024-03-25 12:00", at[:19] == "2024-03-25 09:00:00.000"]',
            "[false,false,true]",
        ),
        ('[at >= "2024-03-25 10", at >= "2024-03-25 09", at < "2024-03-25 10"]', "[false,true,true]"),
        ('["2024-03-25 24" >= "2024-03-25 09", at[:19] < "2024-03-25 24:00"]', "[true,true]"),
    ],
)
def test_values(expression, expected):
    assert encode(value_of(expression)).decode() == expected


@pytest.mark.parametrize(
    ("expression", "reason"),
    [
        ("code >= 500", "in `code >= 500`, '500' is text, but 500 is a number"),
        ("code == 500", "is text, but 500 is a number"),
        ("code in [404, 500]", "is text"),
        ("flag == False", "is a boolean"),
        ("1 if flag else 2", "would count as true"),
        ("1 + code * 2", "in `code * 2`, it cannot be worked out for text and a number"),
        ("n + items", "a number and a list"),
        ("n / (n - 7)", "divides by zero"),
        ("price % (n - 7)", "divides by zero"),
        ('f"{code:05}"', "would pad on the right"),
        (
            "len("
            + "sorted(" * 90
            + "[n] * 1000 + split('a' * 9999, 'a')[:0] + [1] * 1000 + [2] * 3000 + [3] * 3000"
            + ")" * 91,
            "worked through",
        ),
        ("upper(n)", "7 is a number, not text"),
        ("int(text(price))", "not a whole number"),
        ("hour(field('Paid Date'))", "is not a time with a time of day"),
        ("seconds_between(at, field('Paid Date'))", "only one of the two has an offset"),
        ("in_network(name, '10.0.0.0/8')", "not an IP address"),
        ("n ** n ** n ** n", "1,000 digits"),
        ("price ** big", "1,000 digits"),
        ("round(price, big)", "1,000 digits"),
        ("'a' * big", "10,000 characters"),
        ("[[name] * 1000] * 1000", "10,000 characters"),
        ("replace('a' * 9999, 'a', 'b' * (n * 1000))", "1,000,000 characters"),
        ("join([0] * 1000, 'b' * (n * 1000))", "1,000,000 characters"),
        ("substitute('a' * (n * 1000), '(?=(.*))', r'\\1')", "1,000,000 characters"),
        ("matches('a' * (n * 10) + 'b', '(a|aa)+$')", "took more than"),
    ],
)
def test_what_cannot_be_worked_out_fails_its_record(expression, reason):
    [error] = result_of(expression)["errors"]
    assert reason in error["message"]
    assert error["input"] == EVENT


@pytest.mark.parametrize(
    ("expression", "place", "reason"),
    [
        ("price * qtty", 9, "no field 'qtty' here. Did you mean qty?"),
        ("'é' + uper(name)", 7, "no function 'uper'. Did you mean upper?"),
        ("qty +\n  name", 1, "a number and text"),
        ("1 + len(qty)", 9, "qty is a number, not text, a list or an object"),
        ("qty > 1 and name > 5", 13, "compares text with a number"),
        ("qty in tags", 1, "compares a number with text"),
        ("day - day", 1, "seconds_between"),
        ("hour(day)", 6, "day is a date"),
        ("round()", 1, "round(number, places?)"),
        ("name.upper()", 1, "upper(text)"),
        ("qty = 1", 5, "write =="),
        ("qty > 1 && qty < 5", 9, "write and"),
        ("Paid Date > 1", 1, 'field("Paid Date")'),
        ("qty +", 6, "not finished"),
        ("qty) + (1", 1, "more than one"),
        ("", 1, "empty"),
        ("matches(name, '(')", 15, "malformed"),
        ("matches(name, name)", 15, "written out"),
        ("matches(name, '\\bx')", 15, 'r"..."'),
        ("matches(name, '(a{9999}){9999}')", 15, "repeats too much"),
        ("in_network(name, '10.0.0.0/33')", 18, "not a network"),
        ("format_time(day, '%s')", 18, "%Y"),
        ("'x' in [tags]", 8, "write tags"),
        ("not [name]", 5, "write name"),
        ("[log][level] == 'error'", 1, "a.b for [a][b]"),
        ("substitute(name, '(a)', '$1')", 25, "for a group"),
        ("substitute(name, 'a', r'\\ud800')", 23, "not Unicode"),
        ("9 ** 9 ** 9", 1, "1,000 digits"),
        ("1e999999999", 1, "1,000 digits"),
        ("'a' * 10 ** 10", 1, "10,000 characters"),
        ("1 << 10 ** 9", 1, "no such operator"),
        ("__import__('os')", 1, "no function"),
        ("''.__class__", 1, "no such field"),
        ("[x for x in tags]", 1, "cannot be used"),
        ("(lambda: 1)()", 1, "no function"),
        ("'\\ud800'", 1, "not Unicode"),
        ('lambda: "qty" > 1 AND "nam" == 2', 23, "Did you mean name?"),
    ],
)
def test_a_mistake_is_found_before_the_first_event_at_its_place(expression, place, reason):
    problem = refusal_of(expression)
    assert problem.startswith("step 2 (set): ")
    assert f"at character {place} of" in problem
    assert reason in problem


@pytest.mark.parametrize(
    "expression",
    [
        "(" * 5000 + "1" + ")" * 5000,
        "-" * 9000 + "1",
        "qty" + "+1" * 9000,
        "1" * 30_000,
        "f'{qty:9999999999}'",
        "a\0",
    ],
)
def test_an_outsized_expression_is_refused(expression):
    assert len(refusal_of(expression)) < 400


def test_a_long_run_of_alternatives_is_no_deep_one():
    assert value_of(" or ".join(f"n == {n}" for n in range(1200, 0, -1))) is True


def test_steps_cannot_double_a_value_without_end():
    for start, doubled in (("x", "a + a"), ([1], "[a, a]"), (3, "a * a"), ([1], "[a]")):
        result = enrich([{"set": {"field": "a", "to": doubled}}] * 80, [{"a": start}])
        assert result["counts"]["failed"] == 1


DECIMALS = st.decimals(-(10**25), 10**25, places=6).map(lambda number: exact(str(number)))
NUMBERS = (
    st.integers(-(10**25), 10**25)
    | st.integers(-9, 9)
    | DECIMALS
    | st.integers(-999, 999).map(lambda n: exact(f"{n}e-2"))
)
SIGNS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": operator.floordiv,
    "%": operator.mod,
    "<": operator.lt,
    "==": operator.eq,
}


@given(NUMBERS, st.sampled_from(sorted(SIGNS)), NUMBERS.filter(bool))
def test_arithmetic_is_that_of_fractions(a, sign, b):
    found = parsed(f"a {sign} b").value(ANY).evaluate({"a": a, "b": b})
    assert (found if isinstance(found, bool) else Fraction(str(found))) == SIGNS[sign](
        Fraction(str(a)), Fraction(str(b))
    )


SCALARS = [
    None,
    True,
    0,
    1,
    1.0,
    0.1,
    1e23,
    10**23,
    "1",
    "a",
    "",
    "2024-03-25T09:00:00Z",
    "2024-03-25T10:00:00+01:00",
]


@pytest.mark.parametrize("sign", ["<", ">=", "==", "!=", "in", "not in"])
def test_the_shortcuts_agree_with_the_plain_way(sign):
    constants = [[one, other] for one in SCALARS for other in SCALARS] if "in" in sign else SCALARS
    plain = COMPARISONS[type(ast.parse(f"a {sign} b", mode="eval").body.ops[0])]
    for wanted in constants:
        ways = [parsed(text).condition(ANY) for text in (f"x {sign} {wanted!r}", f"x {sign} o.y")]
        for value in [*SCALARS, Decimal("0.1"), [1]]:
            expected = attempt(lambda x, wanted=wanted: plain(x, wanted), value)
            assert [attempt(way, {"x": value, "o": {"y": wanted}}) for way in ways] == [expected] * 2
    for value in SCALARS if "in" not in sign else ():
        for other in SCALARS:
            turned = parsed(f"{value!r} {sign} x").condition(ANY)
            assert attempt(turned, {"x": other}) is attempt(lambda x, value=value: plain(value, x), other)


@given(
    st.lists(
        st.sampled_from(
            [
                *"()[]+-*/%<.,:'\"\\ \n",
                "n",
                "name",
                "items",
                "1",
                "0.5",
                "==",
                " in ",
                " if ",
                " else ",
                " not ",
                "len(",
                "f'{",
                "}'",
                "lambda:",
                "None",
            ]
        ),
        max_size=9,
    )
)
def test_any_text_is_an_expression_or_a_mistake(pieces):
    try:
        result = result_of("".join(pieces))
    except PipelineError as refusal:
        assert refusal.problems[0].startswith("step 1 (set): ")
    else:
        assert len(result["events"]) + len(result["errors"]) == 1


@pytest.mark.parametrize(
    ("at", "unit", "start"),
    [
        ("2024-10-27T00:30:00Z", "hour", "2024-10-27T02:00:00+02:00"),
        ("2024-10-27T01:30:00Z", "hour", "2024-10-27T02:00:00+01:00"),
        ("2024-10-27T01:30:00Z", "day", "2024-10-27T00:00:00+02:00"),
    ],
)
def test_truncate_in_the_hour_that_a_zone_repeats(at, unit, start):
    step = {"set": {"field": "start", "to": f"truncate(at, '{unit}', 'Europe/Berlin')"}}
    assert enrich([step], [{"at": at}])["events"][0]["start"] == start
