"""Does for paths what a Unix shell would, since on Windows programs get `*` and `~` as typed.

Click can do that too, but to every word, so that `--entities moon*` would turn into `--entities moon.toml`.
"""

import glob
import os

import click


def expand_paths(command: click.Command, words: list[str]) -> list[str]:
    """Wildcards in arguments, and `~` and variables there and in options that take a path."""
    takers = {
        flag: option
        for option in command.params
        if isinstance(option, click.Option) and not (option.is_flag or option.count)
        for flag in option.opts
    }
    expanded: list[str] = []
    rest, has_options = iter(words), True
    for word in rest:
        if has_options and word.startswith("-"):
            has_options = word != "--"
            expanded.append(word)
            if (option := takers.get(word)) and (value := next(rest, None)) is not None:
                is_path = isinstance(option.type, click.Path) or option.metavar in ("FILE", "DIR", "IMAGE")
                expanded.append(_spelled_out(value) if is_path else value)
        else:
            path = _spelled_out(word)
            expanded += sorted(glob.glob(path, recursive=True)) or [path]  # noqa: PTH207  # the pattern may be absolute
    return expanded


def _spelled_out(path: str) -> str:
    return os.path.expandvars(os.path.expanduser(path))  # noqa: PTH111  # a word stays as typed otherwise
