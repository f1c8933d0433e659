"""Compares images, tables and folders of them, from any program."""

from simcli.harness.compare.comparison import Comparison, FileResult
from simcli.harness.compare.images import ImageDifference, compare_images
from simcli.harness.compare.paths import compare_paths
from simcli.harness.compare.picture import diff_image
from simcli.harness.compare.rules import ImageRule, TableRule
from simcli.harness.compare.tables import Divergence, TableDifference, compare_tables

__all__ = [
    "Comparison",
    "Divergence",
    "FileResult",
    "ImageDifference",
    "ImageRule",
    "TableDifference",
    "TableRule",
    "compare_images",
    "compare_paths",
    "compare_tables",
    "diff_image",
]
