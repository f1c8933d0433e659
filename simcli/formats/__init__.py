"""Bytes on disk: text, tables, images and atomic writes."""
