"""What an XML element is as a value: its text, or an object of its attributes and children."""

from typing import TYPE_CHECKING, Any

from agent.formats.documents.xmlwalker import Element, ElementPath

if TYPE_CHECKING:
    from agent.formats.documents.xml import Xml

VALUE_ATTRIBUTES = ("value", "val", "v")


class ElementValues:
    def __init__(self, source: "Xml", record: ElementPath, parents: list[ElementPath]) -> None:
        self._record, self._parents = record, parents
        self._named_by, self.lists = source.named_by, set(source.lists or ())
        self.repeated: set[str] = set()
        """The elements that have repeated inside a record, as `lists` would name them."""

    def of(self, element: Element) -> Any:
        text = "".join(element.texts)
        if not element.children and not element.attributes:
            return text.strip() or None
        taken = {*element.children, "text"} if text.strip() else element.children
        fields: dict[str, Any] = {
            f"@{key}" if key in taken else key: value for key, value in element.attributes.items()
        }
        for name, values in element.children.items():
            fields[name] = values if len(values) > 1 or self._is_a_list(element, name) else values[0]
        if text.strip():
            fields["#text" if "text" in fields else "text"] = "".join(element.all_text).strip()
        return fields

    def add_child(self, holder: Element, element: Element, value: Any) -> None:
        """Put the element's value in its holder, under its own name or the one that an attribute gives it."""
        name = element.path[-1]
        attribute = self._named_by and self._named_by.get(self._address(element.path))
        if attribute and isinstance(value, dict) and (given := element.attributes.get(attribute)):
            name, rest = given, {key: item for key, item in value.items() if key != attribute}
            is_plain = len(rest) == 1 and next(iter(rest)).lower() in ("text", *VALUE_ATTRIBUTES)
            value = next(iter(rest.values())) if is_plain else rest or None
        if name in holder.children and not attribute and element.path[: len(self._record)] == self._record:
            self.repeated.add(self._address(element.path))
        holder.children.setdefault(name, []).append(value)

    def _is_a_list(self, element: Element, name: str) -> bool:
        return bool(self.lists) and self._address((*element.path, name)) in self.lists

    def _address(self, path: ElementPath) -> str:
        """The element as the source's keys name it: from the record, or from the parent that it is in."""
        if path[: len(self._record)] == self._record:
            return "/".join(path[len(self._record) :])
        depth = max((len(parent) for parent in self._parents if path[: len(parent)] == parent), default=1)
        return "/".join(path[depth - 1 :])
