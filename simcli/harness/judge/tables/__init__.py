"""Compares tables from any program."""

from simcli.harness.judge.tables.difference import TableDifference, compare_tables
from simcli.harness.judge.tables.rule import TableRule

__all__ = ["TableDifference", "TableRule", "compare_tables"]
