"""Compares file names as Windows and macOS do."""

import unicodedata


def folded(name: str) -> str:
    """Equal for names that are one file on Windows or macOS, which ignore letter case and how accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()
