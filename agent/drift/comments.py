"""Writing a revised pipeline so that its user's comments and layout stay."""

import io
import re
import sys
from difflib import SequenceMatcher, unified_diff
from typing import Any

import yaml

from agent.errors import AgentError
from agent.limits import Limits
from agent.pipeline.documents.dfs import comments_in, is_dfs
from agent.pipeline.documents.yamltext import WIDTH, is_a_template, read_yaml, to_yaml


def revised_text(original: str, document: dict[str, Any], limits: Limits) -> str:
    """A comment whose place has gone, or that was written in DFS, moves to the top."""
    if is_dfs(original):
        comments, text = [f"#{text}" for text in comments_in(original) if text], to_yaml(document)
    else:
        comments = _comments(original)
        text = (comments and _edited_in_place(original, document, limits)) or to_yaml(document)
    kept = _comments(text)
    return "".join(f"{comment}\n" for comment in comments if comment not in kept) + text


def difference(before: str, after: str) -> list[str]:
    """The lines of a unified diff, without the two that would name the files."""
    return list(unified_diff(before.splitlines(), after.splitlines(), n=2, lineterm=""))[2:]


def _comments(text: str) -> list[str]:
    """Whatever stands between YAML's tokens, but for blanks, is a comment. JSON may not scan, and has none."""
    found, position = [], 0
    try:
        for token in yaml.scan(text):
            assert token.start_mark and token.end_mark  # only a token that is made by hand has none
            found += re.findall(r"#.*\S|#", text[position : token.start_mark.index])
            position = max(position, token.end_mark.index)
    except yaml.YAMLError:
        return []
    return found


def _edited_in_place(original: str, document: dict[str, Any], limits: Limits) -> str | None:
    """The original text with the changes. None unless that reads back as the document, which an anchor may prevent."""
    from ruamel.yaml import YAML
    from ruamel.yaml.error import YAMLError

    editor, out = YAML(), io.StringIO()
    editor.preserve_quotes, editor.width = True, sys.maxsize if is_a_template(original) else WIDTH
    if re.search(r"(?m)^  - ", original) and not re.search(r"(?m)^- ", original):
        editor.indent(mapping=2, sequence=4, offset=2)
    try:
        editor.dump(_updated(editor.load(original), read_yaml(original, limits), document), out)
        return out.getvalue() if read_yaml(out.getvalue(), limits) == document else None
    except (YAMLError, AgentError, LookupError, ValueError):
        return None


def _updated(node: Any, old: Any, new: Any) -> Any:
    """`node` is `old` with its comments."""
    if old == new:
        return node
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old.keys() - new.keys():
            del node[key]
        for key, value in new.items():
            node[key] = _updated(node[key], old[key], value) if key in old else value
        return node
    return _updated_list(node, old, new) if isinstance(old, list) and isinstance(new, list) else new


def _updated_list(node: Any, old: list[Any], new: list[Any]) -> Any:
    if any(map(is_a_template, new)):
        node.fa.set_block_style()
    matcher = SequenceMatcher(None, list(map(repr, old)), list(map(repr, new)), autojunk=False)
    for _, start, end, new_start, new_end in reversed(matcher.get_opcodes()):
        shared = min(end - start, new_end - new_start)
        for place in reversed(range(start + shared, end)):
            del node[place]
        for item in reversed(new[new_start + shared : new_end]):
            node.insert(start + shared, item)
        for step in range(shared):
            node[start + step] = _updated(node[start + step], old[start + step], new[new_start + step])
    return node
