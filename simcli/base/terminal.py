"""Makes names from users' files safe to print."""

import re

# GitHub Actions obeys `::` at the start of a line and `##[` anywhere in it; Azure Pipelines obeys `##vso[`.
_COMMAND = re.compile(r"^( *):(?=:)|#(?=#(?:vso)?\[)", re.IGNORECASE)


def printable(line: str) -> str:
    """Escapes whatever could steer a terminal, start a line of its own, or be taken by CI for a command."""
    if not line.isprintable():
        line = "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in line)
    return _COMMAND.sub(lambda match: f"{match[0][:-1]}\\x{ord(match[0][-1]):x}", line)


def printable_lines(text: str) -> str:
    """`printable`, for each line of a message."""
    return "\n".join(map(printable, text.split("\n")))
