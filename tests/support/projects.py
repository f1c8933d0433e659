"""Throwaway projects, with pytest run on them in this process."""

import contextlib
import io
import os
import sys
import textwrap
from dataclasses import dataclass, field
from pathlib import Path

import pytest

PRELUDE = '''
import os
import numpy as np
import pytest
import simcli

SHIFT = int(os.environ.get("SHIFT", 0))


def picture(x=0):
    """A red square on a ramp."""
    pixels = np.zeros((24, 32, 3), np.uint8)
    pixels[..., 2] = np.arange(32) * 4
    pixels[8:14, 8 + x : 14 + x] = (220, 40, 40)
    return pixels
'''


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(textwrap.dedent(text), encoding="utf-8")


def write_tests(text, path="test_it.py"):
    write(path, PRELUDE + textwrap.dedent(text))


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()
    }


@dataclass(eq=False)
class Outcome:
    passed: list = field(default_factory=list)
    failed: dict = field(default_factory=dict)
    output: str = ""

    def pytest_runtest_logreport(self, report):
        name = report.nodeid.partition("::")[2]
        if report.failed:
            self.failed[name] = report.longreprtext
        elif report.passed and report.when == "call":
            self.passed.append(name)

    @property
    def counts(self):
        return len(self.passed), len(self.failed)


def run_pytest(*arguments, shift=0, plugins=("simcli",)):
    """Runs in the working folder, with only the named plugins. `shift` changes what the project's tests draw."""
    outcome, here = Outcome(), Path.cwd()
    unused = ("cacheprovider", "faulthandler", "unraisableexception", "doctest", "logging", "pastebin", "legacypath")
    chosen = [word for name in (*plugins, *(f"no:{name}" for name in unused)) for word in ("-p", name)]
    with pytest.MonkeyPatch.context() as patch, contextlib.redirect_stdout(io.StringIO()) as output:
        patch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
        patch.setenv("SHIFT", str(shift))
        patch.delenv("PYTEST_ADDOPTS", raising=False)
        patch.setattr(sys, "dont_write_bytecode", True)
        patch.setattr(sys, "path", [*sys.path])
        status = pytest.main([*chosen, "--assert=plain", "--tb=short", "--capture=sys", *arguments], plugins=[outcome])
    for name, module in list(sys.modules.items()):
        if (getattr(module, "__dict__", {}).get("__file__") or "").startswith(f"{here}{os.sep}"):
            del sys.modules[name]
    outcome.output = output.getvalue()
    assert status in (0, 1, 5), outcome.output
    return outcome
