"""File names as other systems see them."""

import unicodedata


def folded(name: str) -> str:
    """Equal for names that are one file on Windows or macOS, which ignore letter case and how accents are encoded."""
    return unicodedata.normalize("NFC", name).casefold()
