from radon.complexity import cc_visit
from radon.visitors import Function

from tests.helpers import ROOT


def test_every_function_has_a_cyclomatic_complexity_under_15():
    blocks = [
        (file, block)
        for file in (ROOT / "agent").rglob("*.py")
        for block in cc_visit(file.read_text("utf-8"))
    ]
    assert len(blocks) > 500
    assert [
        (file.name, each.name)
        for file, each in blocks
        if isinstance(each, Function) and each.complexity >= 15
    ] == []
