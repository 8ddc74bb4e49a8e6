"""Finding users' own modules, and hashing the code that a module runs so that no edit goes unnoticed."""

import ast
import hashlib
import site
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path

from .workspace import Workspace, WorkspaceLike


@contextmanager
def users_modules(workspace: WorkspaceLike) -> Iterator[None]:
    """Let modules in the current folder and the workspace be imported, and send what they print to stderr."""
    folders = dict.fromkeys(map(str, (Path.cwd(), Workspace(workspace).root)))
    sys.path += [folder for folder in folders if folder not in sys.path]
    with redirect_stdout(sys.stderr):
        yield


def code_digest(*modules: str) -> str:
    """A hash of these modules' source, and that of every local module that they import, however indirectly.

    A module is local if it is in the same top-level package as one of `modules`, or is not installed.
    Imports inside functions count. Nothing is run, and the files' places play no part.
    """
    packages = {name.partition(".")[0] for name in modules}
    waiting, seen, hashes = list(modules), set(modules), set()
    while waiting:
        name = waiting.pop()
        path = _source_file(name)
        if path and (name.partition(".")[0] in packages or not _is_installed(path)):
            source = path.read_bytes()
            hashes.add(hashlib.sha256(source).digest())
            package = name if path.stem == "__init__" else name.rpartition(".")[0]
            new = {origin for found in _imports(source, package) for origin in _origins(found)} - seen
            seen |= new
            waiting += new
    return hashlib.sha256(b"".join(sorted(hashes))).hexdigest()[:16]


@cache
def _imports(source: bytes, package: str) -> frozenset[str]:
    """The dotted names that `source` imports: modules, and names within them."""
    names = set()
    with suppress(SyntaxError, ValueError, ImportError):  # whoever runs the module will say so
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                module = resolve_name("." * node.level + (node.module or ""), package)
                names |= {f"{module}.{alias.name}" for alias in node.names}
    return frozenset(names)


def _origins(name: str) -> Iterator[str]:
    """The modules that an imported name may come from, also by way of a package that loads them lazily."""
    package, _, member = name.rpartition(".")
    yield from filter(None, (name, package))
    for lazy in _lazy_names(name) | {each for each in _lazy_names(package) if each.endswith(f".{member}")}:
        if lazy != name:
            yield from _origins(lazy)


def _lazy_names(package: str) -> frozenset[str]:
    """What one of Cutline's packages offers through the stub beside its `__init__.py`."""
    path = _source_file(package) if package.startswith("cutline.") else None
    if path and (stub := path.with_suffix(".pyi")).exists():
        return _imports(stub.read_bytes(), package)
    return frozenset()


def _source_file(name: str) -> Path | None:
    """Found by path below the top package, since `find_spec` would run each package on the way."""
    parts = name.split(".")
    depth = 2 if parts[0] == "cutline" else 1  # a namespace, whose folders may lie apart
    if name == "__main__":  # a script, which has no spec, or a notebook, which has no file
        file = getattr(sys.modules[name], "__file__", "")
        return Path(file) if Path(file).is_file() else None
    if parts[0] in sys.stdlib_module_names:
        return None
    try:
        spec = find_spec(".".join(parts[:depth]))
    except (ImportError, ValueError):
        return None
    folders = spec and spec.submodule_search_locations
    if not folders:
        is_source = spec and len(parts) == depth and str(spec.origin).endswith(".py")
        return Path(str(spec.origin)) if spec and is_source else None
    places = (Path(folder, *parts[depth:]) for folder in folders)
    files = (file for place in places for file in (place / "__init__.py", place.with_suffix(".py")))
    return next(filter(Path.is_file, files), None)


def _is_installed(path: Path) -> bool:
    folders = *site.getsitepackages(), site.getusersitepackages()
    return "site-packages" in path.parts or any(map(path.is_relative_to, folders))
