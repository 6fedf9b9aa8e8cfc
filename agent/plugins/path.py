"""The `--path` entries, and the only door through which a name becomes a class."""

import ast
import importlib
import inspect
import os
import pkgutil
import sys
import zipfile
from collections.abc import Iterable
from contextlib import suppress
from importlib.machinery import PathFinder
from pathlib import Path
from types import ModuleType
from typing import TypeVar

from agent.errors import PluginError, did_you_mean
from agent.plugins.blame import FAULTS, blame

T = TypeVar("T")

_SHIPPED = ("agent.recognizers", "agent.splitcounters", "agent.tokenizers")


def split_entries(given: Iterable[str | Path]) -> list[Path]:
    parts = (part for entry in given for part in str(entry).split(os.pathsep) if part)
    return list(dict.fromkeys(Path(part).expanduser().resolve() for part in parts))


class PluginPath:
    """The entries go at the end of `sys.path`, so that no plug-in can stand in for an installed module."""

    def __init__(self, given: Iterable[str | Path] = ()) -> None:
        self.entries = split_entries(given)
        if unusable := [entry for entry in self.entries if not (entry.is_dir() or zipfile.is_zipfile(entry))]:
            raise PluginError(
                *(f"--path {entry}: there is no such folder, zip or wheel." for entry in unusable)
            )
        self._places = [str(entry) for entry in self.entries]
        self._added = [place for place in self._places if place not in sys.path]
        sys.path.extend(self._added)
        importlib.invalidate_caches()

    def close(self) -> None:
        """Forget the entries and their modules, so that others of the same names can be loaded."""
        for name, module in list(sys.modules.items()):
            if self._holds(getattr(module, "__dict__", {}).get("__file__")):
                del sys.modules[name]
        for place in self._added:
            sys.path.remove(place)
            sys.path_importer_cache.pop(place, None)
        self._added = []

    def modules(self) -> list[str]:
        return [module.name for module in pkgutil.iter_modules(self._places)]

    def clashes(self) -> list[str]:
        """A warning for each module that cannot be used because another module has its name."""
        found = [clash for name in self.modules() if (clash := self._clash(name))]
        first: dict[str, str] = {}
        for place in self._places:
            for module in pkgutil.iter_modules([place]):
                if first.setdefault(module.name, place) != place:
                    found.append(
                        f"The module {module.name} in {first[module.name]} hides the one in {place}."
                    )
        return found

    def load(self, name: str, base: type[T], *, installed_too: bool = False) -> type[T]:
        """The class of this name. Only the operator's own files may name installed code."""
        module_name, _, attribute = name.rpartition(".")
        if not module_name or not all(part.isidentifier() and part[:2] != "__" for part in name.split(".")):
            raise PluginError(f"{name!r} is not a class name of the form package.module.Class.")
        found = _attribute(self._import(module_name, installed_too), attribute)
        if not (inspect.isclass(found) and issubclass(found, base) and not _is_of_the_sdk(found)):
            raise PluginError(f"{name} is not a subclass of agent.sdk.{base.__name__}.")
        home = getattr(sys.modules.get(found.__module__), "__file__", None)
        if not (installed_too or _is_shipped(found.__module__) or self._holds(home)):
            raise PluginError(f"{name} is defined in {found.__module__}, which is not under a --path entry.")
        if missing := getattr(found, "__abstractmethods__", None):
            raise PluginError(f"{name} must define {' and '.join(sorted(missing))}.")
        return found

    def declared(self, base: str) -> list[tuple[str, str]]:
        """Classes that name this base, each with its file: found by reading the source, not by running it."""
        found = []
        for entry in self.entries:
            for file, source in _sources(entry):
                module = file.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
                with suppress(SyntaxError, ValueError):
                    found += [
                        (f"{module}.{node.name}", str(entry / file))
                        for node in ast.parse(source).body
                        if isinstance(node, ast.ClassDef)
                        and any(ast.unparse(parent).rpartition(".")[2] == base for parent in node.bases)
                    ]
        return found

    def unreadable(self) -> list[str]:
        """A problem for each file that is not valid Python, whether or not anything names the file yet."""
        problems = []
        for entry in self.entries:
            for file, source in _sources(entry):
                try:
                    ast.parse(source, file)
                except (SyntaxError, ValueError) as error:
                    problems.append(f"{entry}: {blame(error, file)}.")
        return problems

    def _import(self, name: str, installed_too: bool) -> ModuleType:
        top = name.partition(".")[0]
        # A node's class is asked for at each batch, so one that is loaded is not looked for on the disk again.
        if not (_is_shipped(name) or self._holds(getattr(sys.modules.get(name), "__file__", None))):
            if PathFinder.find_spec(top, self._places):
                if clash := self._clash(top):
                    raise PluginError(clash)
            elif not (installed_too and self._elsewhere(top)):
                raise self._no_module(name, self.modules())
        # Cached bytecode is dated to the second, so it could hide a quick edit from a reload.
        usual = sys.dont_write_bytecode
        sys.dont_write_bytecode = usual or top != "agent"
        try:
            return importlib.import_module(name)
        except FAULTS as error:
            if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
                parent = str(error.name).rpartition(".")[0]
                inside = pkgutil.iter_modules(getattr(sys.modules.get(parent), "__path__", []), f"{parent}.")
                raise self._no_module(name, [module.name for module in inside]) from None
            raise PluginError(f"{name} fails to import: {blame(error, name)}.") from None
        finally:
            sys.dont_write_bytecode = usual

    def _no_module(self, name: str, known: list[str]) -> PluginError:
        places = ", ".join(self._places) or "none given"
        hint = did_you_mean(name, known)
        return PluginError(f"There is no module {name} among the built-ins or under --path ({places}).{hint}")

    def _elsewhere(self, top: str) -> str | None:
        """Where Python finds this module without the entries."""
        if top in sys.stdlib_module_names:
            return "Python's standard library"
        others = [place for place in sys.path if str(Path(place).resolve()) not in self._places]
        for finder in sys.meta_path:
            if spec := finder.find_spec(top, others if finder is PathFinder else None):
                place = spec.origin or next(iter(spec.submodule_search_locations or ()), None)
                # A bare folder elsewhere gives way to a real module under --path.
                ours = PathFinder.find_spec(top, self._places)
                if not self._holds(place) and (spec.origin or not (ours and ours.origin)):
                    return place
        return None

    def _clash(self, top: str) -> str | None:
        other = self._elsewhere(top)
        return other and f"The plug-in module {top} is hidden by the one in {other}; rename it."

    def _holds(self, file: object) -> bool:
        return isinstance(file, str) and any(file.startswith(place + os.sep) for place in self._places)


def _attribute(module: ModuleType, name: str) -> object:
    found = vars(module).get(name)
    if found is None:
        classes = [key for key, value in vars(module).items() if inspect.isclass(value)]
        raise PluginError(f"{module.__name__} has no class {name}.{did_you_mean(name, classes)}")
    return found


def _is_of_the_sdk(kind: type) -> bool:
    return kind.__module__.startswith("agent.sdk")


def _is_shipped(module: str) -> bool:
    return ".".join(module.split(".")[:2]) in _SHIPPED


def _sources(entry: Path) -> Iterable[tuple[str, bytes]]:
    if entry.is_dir():
        for pattern in ("*.py", "[!.]*/*.py", "[!.]*/*/*.py"):
            yield from (
                (file.relative_to(entry).as_posix(), file.read_bytes())
                for file in sorted(entry.glob(pattern))
            )
    else:
        with zipfile.ZipFile(entry) as archive:
            yield from ((name, archive.read(name)) for name in archive.namelist() if name.endswith(".py"))
