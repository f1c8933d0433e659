"""Lists what programs rely on: Python names and signatures, flags, scene keys and JSON fields."""

import inspect
import json
from pathlib import Path

import click

import simcli
from simcli.cli import cli


def parameters(function):
    """Each as `kind name=default`, in order."""

    def default(value):
        plain = value is None or isinstance(value, bool | int | float | str | tuple)
        return "" if value is inspect.Parameter.empty else f"={value!r}" if plain else "=..."

    found = inspect.signature(function).parameters.values()
    return [f"{each.kind.name.lower()} {each.name}{default(each.default)}" for each in found]


def resolve(name):
    found = simcli
    for part in name.split("."):
        found = getattr(found, part)
    return found


def flags():
    found = []
    for name in cli.list_commands(click.Context(cli)):
        for option in cli.get_command(click.Context(cli), name).params:
            words = option.opts if isinstance(option, click.Option) else [f"<{option.name}>"]
            found += [f"{name} {word}" for word in words]
            found += [f"{name} {words[0]} {choice}" for choice in getattr(option.type, "choices", ())]
    return found


def paths_in(value, above=""):
    """The dotted path of every field in parsed JSON."""
    if isinstance(value, list):
        return {path for item in value for path in paths_in(item, above)}
    items = value.items() if isinstance(value, dict) else ()
    return {path for key, item in items for path in (f"{above}{key}", *paths_in(item, f"{above}{key}."))}


def json_fields(run):
    """`run` is given a command's words, in a copy of release-1/."""
    commands = {
        "test": "test scenes/ball.toml --set object.ball.velocity=[2,0,0] --set object.box.color=#0000ff",
        "audit": "audit scenes/ball.toml",
        "verify": "verify scenes/ball.toml --ticks 1",
        "compare": "compare compared/expected compared/actual",
        "info": "info models/tetra.obj",
    }
    for command in commands.values():
        run(*command.split(), "--json", f"{command.split()[0]}.json")
    return {name: sorted(paths_in(json.loads(Path(f"{name}.json").read_text()))) for name in commands}


def scene_keys(schema):
    tables = {"": schema, **schema["definitions"]}
    return sorted(f"{name}.{key}" for name, table in tables.items() for key in table["properties"])
