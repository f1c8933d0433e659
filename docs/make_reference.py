"""Writes the reference pages from the declarations in the source. Run it after changing a key, flag or limit."""

import dataclasses
import importlib
import inspect
import json
import re
from collections import Counter
from pathlib import Path

import click

from simcli.base.limits import Limit
from simcli.cli import cli
from simcli.model.spec.document import SceneSpec
from simcli.model.spec.entities import ObjectSpec
from simcli.scene import hints
from simcli.scene.schema import written_default
from simcli.sim.controllers import BUILT_IN

ROOT = Path(__file__).resolve().parents[1]
DOCS = ROOT / "docs/reference"
MARK = "<!-- docs/make_reference.py writes everything below this line. -->\n"
SHORTER = {
    "a colour such as `#c83232`": "colour",
    r"a list of (\d)": r"\1",
    "whole number": "integer",
    "true or false": "boolean",
    r"\b(an?|one of) ": "",
}
"""Patterns that turn the description of a type in an error message into one for a table."""


def table(*rows):
    lines = [rows[0], ["---"] * len(rows[0]), *rows[1:]]
    return "".join("| " + " | ".join(cell.replace("|", "\\|") for cell in line) + " |\n" for line in lines)


def inner_table(hint):
    """The dataclass that a key holds, alone or in a list or a mapping, and whether in a list."""
    hint = hints.alternatives(hint)[0]
    shape = hints.list_shape(hint)
    inner = shape[0] if shape else hints.mapping_values(hint) or hint
    return (inner, bool(shape)) if hints.is_table(inner) else (None, False)


def link(text, heading):
    anchor = re.sub(r"\W", "", heading)
    return f"[{text}](#{anchor})"


def key_rows(cls, headings):
    for key, declared in hints.declared_keys(cls).items():
        inner, _ = inner_table(declared.hint)
        value = hints.describe(declared.hint).replace('"', "`")
        for pattern, shorter in SHORTER.items():
            value = re.sub(pattern, shorter, value)
        if inner in headings:
            if cls is SceneSpec:  # each of these has a section of its name
                continue
            value = link(value, headings[inner])
        default = written_default(declared)
        shown = "required" if declared.default is dataclasses.MISSING else ""
        shown = shown if default is None else f"`{json.dumps(default)}`"
        yield f"`{key}`", value, shown, declared.rules.help


def key_table(cls, headings):
    """Keys that are just as an object's are only named."""
    rows = list(key_rows(cls, headings))
    shared = set() if cls is ObjectSpec else set(key_rows(ObjectSpec, headings))
    text = table(("Key", "Value", "Default", "Meaning"), *(row for row in rows if row not in shared))
    names = ", ".join(row[0] for row in rows if row in shared)
    return f"{text}\nAs for an [object](#object): {names}.\n" if names else text


def scene_keys():
    """Each table appears once, under the shortest path that reaches it; objects' paths come before the others'."""
    headings, queue = {}, [(SceneSpec, "")]
    while queue:
        cls, path = queue.pop(0)
        for key, declared in hints.declared_keys(cls).items():
            inner, many = inner_table(declared.hint)
            if inner and inner not in headings:
                headings[inner] = f"[[{path}{key}]]" if many else f"[{path}{key}]"
                queue.insert(0 if key == "object" else len(queue), (inner, f"{path}{key}."))
    tables = ", ".join(link(f"`{name.strip('[]')}`", name) for name in headings.values() if "." not in name)
    sections = [f"## Top level\n\n{key_table(SceneSpec, headings)}\nIts tables are {tables}.\n"]
    for cls, name in headings.items():
        sections.append(f"## `{name}`\n\n{inspect.getdoc(cls)}\n\n{key_table(cls, headings)}")
    return "\n".join(sections)


def controllers():
    sections = []
    for name, cls in BUILT_IN.items():
        keys = ", ".join(f"`{action}` ({key})" for action, key in cls.actions.items())
        actions = f"\nActions: {keys}.\n" if keys else ""
        sections.append(f"### `{name}`\n\n{inspect.getdoc(cls)}\n\n{key_table(cls.Options, {})}{actions}")
    return "\n".join(sections)


def option_rows(context):
    for option in context.command.params:
        if isinstance(option, click.Option) and (record := option.get_help_record(context)):
            meaning = re.sub(r"\s*\[[^\[\]]*x[<>]=?[^\[\]]*\]$", "", " ".join(record[1].split()))  # click's range
            yield f"`{record[0]}`", meaning + " May be repeated." * option.multiple


def commands():
    """An option that three or more commands share is described once."""
    root = click.Context(cli, info_name="simcli")
    contexts = [click.Context(cli.get_command(root, name), root, name) for name in cli.list_commands(root)]
    shared = [row for row, count in Counter(row for each in contexts for row in option_rows(each)).items() if count > 2]
    sections = [f"## Shared options\n\n{table(('Option', 'Meaning'), *shared)}"]
    for context in contexts:
        command, rows = context.command, list(option_rows(context))
        usage = " ".join(["simcli", context.info_name, *command.collect_usage_pieces(context)])
        about = inspect.cleandoc(command.help).replace("\b\n", "")
        parts = [f"## `{context.info_name}`\n\n`{usage}`\n\n{about}\n"]
        if own := [row for row in rows if row not in shared]:
            parts.append(table(("Option", "Meaning"), *own))
        if others := [re.search(r"--[\w-]+", row[0])[0] for row in rows if row in shared]:
            parts.append(f"[Shared](#shared-options): `{'`, `'.join(others)}`.\n")
        sections.append("\n".join(parts))
    return "\n".join(sections)


def limits():
    """Every limit that a module declares. Those outside `base` are all about shaders."""
    found = {}
    for file in sorted((ROOT / "simcli").rglob("*.py")):
        if names := re.findall(r"^(\w+) = Limit\(", file.read_text(encoding="utf-8"), re.MULTILINE):
            name = ".".join(file.relative_to(ROOT).with_suffix("").parts)
            heading = "Scenes, models and files" if name == Limit.__module__ else "Shaders"
            found.setdefault(heading, []).extend(getattr(importlib.import_module(name), each) for each in names)
    sections = []
    for heading, every in found.items():
        rows = sorted((limit.what[0].upper() + limit.what[1:], f"{limit.most:,}") for limit in every)
        sections.append(f"## {heading}\n\n{table(('What', 'Most'), *rows)}")
    return "\n".join(sections)


PAGES = {"scene-keys.md": scene_keys, "controllers.md": controllers, "commands.md": commands, "limits.md": limits}


def page(name):
    introduction = (DOCS / name).read_text(encoding="utf-8").partition(MARK)[0]
    return f"{introduction}{MARK}\n{PAGES[name]()}"


if __name__ == "__main__":
    for name in PAGES:
        (DOCS / name).write_text(page(name), encoding="utf-8", newline="\n")
