"""Seeded damage to sample files, for testing that a parser gives a result or a clear error and nothing else."""

import os
import random
import re
from collections.abc import Iterator, Sequence

_TOKENS = (
    b"0", b"-1", b"1", b"-0", b"0.5", b"255", b"65536", b"2147483648", b"4294967295", b"99999999999999999999",
    b"1e308", b"-1e308", b"1e999", b"1e-320", b"nan", b"inf", b"-inf", b"1_0", b"1,5", b"true", b"null", b"", b"x",
    b'""', b"[]", b"{}", "é".encode(), "−1".encode(), "²".encode(),
)  # fmt: skip
_PUNCTUATION = (*(bytes([byte]) for byte in b"\x00\x7f\x80\xff\t\n\r \"'#,./:;=[\\]{}-"), b"\xef\xbb\xbf", b"..")
_WORDS = (b"\x00\x00\x00\x00", b"\xff\xff\xff\xff", b"\x7f\xff\xff\xff", b"\xff\xff\xff\x7f", b"\x00\x00\xc0\x7f")
_TOKEN = re.compile(rb'"[^"\n]{0,40}"|[-+]?[\w.]+')


def cases(count: int) -> int:
    """`SIMCLI_FUZZ=10` tries ten times as many. The first ones stay the same."""
    return count * int(os.environ.get("SIMCLI_FUZZ", "1"))


def mutations(seeds: Sequence[bytes], count: int, seed: int = 0) -> Iterator[bytes]:
    """`count` copies of the seeds, each with one to four changes to its bytes, tokens or lines."""
    chance = random.Random(seed)
    for index in range(count):
        data = seeds[index % len(seeds)]
        for _ in range(chance.choice((1, 1, 1, 2, 2, 4))):
            data = _mutate(data, chance.choice(seeds), chance)
        yield data


def _mutate(data, donor, chance):
    at = chance.randrange(len(data) + 1)
    span = chance.choice((1, 1, 2, 4, 16, 64))
    match chance.randrange(11):
        case 0:
            return data[:at] + bytes(byte ^ 1 << chance.randrange(8) for byte in data[at : at + 1]) + data[at + 1 :]
        case 1:
            return data[:at] + chance.choice(_WORDS) + data[at + 4 :]
        case 2:
            return data[:at] + chance.choice(_PUNCTUATION) + data[at + chance.randrange(2) :]
        case 3:
            return data[:at] + data[at + span :]
        case 4:
            return data[:at]
        case 5:
            start = chance.randrange(len(donor) + 1)
            return data[:at] + donor[start : start + span] * chance.choice((1, 1, 2, 50)) + data[at:]
        case 6:
            return _mutate_lines(data.split(b"\n"), chance)
        case kind:
            tokens = list(_TOKEN.finditer(data))
            if not tokens:
                return data + chance.choice(_TOKENS)
            target = chance.choice(tokens)
            new = chance.choice(tokens)[0] if kind == 7 else chance.choice(_TOKENS)
            return data[: target.start()] + new + data[target.end() :]


def _mutate_lines(lines, chance):
    """Drops, moves or repeats one line."""
    line = lines.pop(chance.randrange(len(lines)))
    for _ in range(chance.randrange(3)):
        lines.insert(chance.randrange(len(lines) + 1), line)
    return b"\n".join(lines)
