"""Comparison, goldens, diagnosis and reports."""
