"""The pytest plugin. Every pytest run loads it, also of projects that do not use simcli, and it must break none.

So it keeps to what pytest 7.0 and pluggy 1.0 have, yields to others' flags and fixtures, and imports the rest of simcli
only when a test needs it.
"""

import pytest


def pytest_addoption(parser: "pytest.Parser", pluginmanager: "pytest.PytestPluginManager") -> None:
    parser.addini("simcli_scenes", "Patterns of scene files to collect as tests, such as scenes/*.toml.", type="args")
    parser.addini("simcli_golden", "The folder of scene files' goldens.", default="golden")
    parser.addini("simcli_results", "The folder of diffs, the report and results to accept.", default="simcli-results")
    parser.addini("simcli_backend", "The back end that draws scenes: software, numpy, compiled or gl.", default="")
    if not hasattr(pytest, "StashKey"):  # before pytest 7
        return
    from simcli.harness.pytest_plugin import hooks

    # Of two fixtures with one name the later wins, so ours could only hide that of a plugin loaded earlier.
    if not any(hasattr(plugin, "golden") for plugin in pluginmanager.get_plugins()):
        pluginmanager.register(hooks.ShortName(), "simcli-golden")
    pluginmanager.register(hooks, "simcli-hooks")
