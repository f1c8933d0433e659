"""Names a test's goldens as pytest-regressions does, unless another test would get the same file."""

import hashlib
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import pytest

from simcli.base.paths import folded
from simcli.harness.pytest_plugin.session import is_flag_set

_NEIGHBOURS = pytest.StashKey[list[str]]()
_USES = pytest.StashKey[Counter[str]]()
_LONGEST = 230
"""Bytes, which leaves room for a count and a suffix in a file name's 255."""


@dataclass(frozen=True)
class Names:
    usual: str
    """What pytest-regressions calls the test's file."""
    own: str
    """The same, or a name that only this test has."""
    result: str
    """Of its results folder; unique among all modules."""


def note_tests(collector: pytest.Collector, made: Iterable[object]) -> None:
    """Sees every parameter of a test, so that a name does not depend on which tests were selected."""
    collector.stash.setdefault(_NEIGHBOURS, []).extend(item.name for item in made if isinstance(item, pytest.Item))


def names_of(item: pytest.Item) -> Names:
    classes = [node.name for node in item.listchain() if isinstance(node, pytest.Class)]
    with_class = bool(classes) and is_flag_set(item.config, "with_test_class_names")
    usual = _plain(f"{classes[-1]}_{item.name}" if with_class else item.name)
    shared = _uses(item)[_folded(item.name)] > 1 or (not with_class and _has_twin(item))
    own = _distinct(".".join([*classes, item.name])) if shared or len(usual.encode()) > _LONGEST else usual
    root, module = item.config.rootpath, item.path.with_suffix("")
    parts = module.relative_to(root).parts if module.is_relative_to(root) else (_distinct(module.as_posix()),)
    result = ".".join([*parts, own])
    return Names(usual, own, result if len(result.encode()) <= 150 and result.isprintable() else _distinct(result))


def _plain(name: str) -> str:
    return re.sub(r"\W", "_", name)


def _folded(name: str) -> str:
    """As Windows and macOS see a file's name."""
    return folded(_plain(name))


def _distinct(name: str) -> str:
    readable = re.sub(r"[^\w+.-]", "_", name).encode()[:100].decode(errors="ignore")
    return f"{readable}-{hashlib.sha256(name.encode(errors='surrogatepass')).hexdigest()[:8]}"


def _uses(item: pytest.Item) -> Counter[str]:
    stash = (item.parent or item).stash
    if _USES not in stash:
        stash[_USES] = Counter(map(_folded, stash.get(_NEIGHBOURS, [])))
    return stash[_USES]


def _has_twin(item: pytest.Item) -> bool:
    """Whether the test's name is used again in another class. pytest does not collect classes that are left out."""
    module = item.getparent(pytest.Module)
    if module is None or not isinstance(item, pytest.Function):
        return False
    name = item.originalname.casefold()
    holders = (holder for holder in _namespaces(module, module.obj) if name in map(str.casefold, dir(holder)))
    return len(list(holders)) > 1


def _namespaces(module: pytest.Module, holder: object, outer: tuple[object, ...] = ()) -> Iterator[object]:
    yield holder
    for name, value in list(vars(holder).items()):
        if isinstance(value, type) and value not in (holder, *outer):
            is_unittest = any(base.__name__ == "TestCase" for base in value.__mro__)
            if is_unittest or module.istestclass(value, name):
                yield from _namespaces(module, value, (*outer, holder))
