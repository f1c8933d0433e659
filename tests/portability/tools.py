"""Runs the programs that set a row of the matrix up."""

import subprocess


class Unavailable(Exception):
    """This machine cannot provide the row's environment."""


class Broken(Exception):
    """The row's environment could not be made, or is not what the row claims."""


def call(*words, **options):
    """The program's standard output."""
    done = attempt(*words, **options)
    if done.returncode:
        raise Broken(f"{' '.join(done.args)}\n{done.stdout}{done.stderr}".strip())
    return done.stdout


def attempt(*words, **options):
    words = [str(word) for word in words]
    return subprocess.run(
        words, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8", errors="replace", **options
    )
