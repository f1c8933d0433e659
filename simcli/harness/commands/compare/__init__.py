"""Compares images, tables and folders of them, from any program."""

from simcli.harness.commands.compare.paths import compare_paths

__all__ = ["compare_paths"]
