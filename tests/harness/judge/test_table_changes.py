"""For generated tables, one real change always fails and is named, whatever harmless edits lie beside it."""

import numpy as np
import pytest

from simcli.harness.judge.tables import compare_tables

QUATERNION = ["qx", "qy", "qz", "qw"]
CLOCKS = [
    ("tick", 0, 1),
    ("frame", 5321, 2),
    ("time", 0.0, 1 / 60),
    ("timestamp", 1.7e9, 0.05),
    ("t_ns", 14 * 10**17, 10**7),
]
LABELS = ["idle", "walk", "# of laps", "//server/a", "#1"]


def generate(random):
    """The rows as dicts, the key's columns, and the sampling interval."""
    clock, start, interval = CLOCKS[random.integers(len(CLOCKS))]
    names = ["car", "bus", "#7"][: random.integers(1, 4)]
    origin = float(random.choice([0, 48.1, -3e3, 5.4e6, 1.7e9]))
    rows = []
    for step in range(random.integers(2, 12)):
        for name in names:
            turn = random.normal(size=4)
            rows.append(
                {
                    clock: start + step * interval,
                    "name": name,
                    "x": origin + random.uniform(1, 9),
                    "yaw": random.uniform(-180, 180),
                    "count": int(random.integers(1000)) + int(origin) * 10**10,
                    "state": str(random.choice(LABELS)),
                    **dict(zip(QUATERNION, (turn / np.linalg.norm(turn)).tolist(), strict=True)),
                }
            )
    return rows, (clock, "name"), interval


def change(row, column, random):
    value = row[column]
    if isinstance(value, str):
        return row | {column: random.choice([label for label in LABELS if label != value])}
    step = 1 if isinstance(value, int) else 10 ** random.uniform(-3, -1)
    return row | {column: value + step * int(random.choice([-1, 1]))}


def edit_harmlessly(rows, clock, interval, random):
    edits = [
        lambda row: row | {name: -row[name] for name in QUATERNION},
        lambda row: row | {"yaw": row["yaw"] + 360},
        lambda row: row | {"x": row["x"] * (1 + 1e-15)},
        lambda row: row | {clock: row[clock] + type(interval)(interval * 0.002)},
    ]
    for edit in edits:
        rows = [edit(row) if random.random() < 0.4 else row for row in rows]
    return [rows[index] for index in random.permutation(len(rows))]


def save(path, rows, random, restyle):
    columns = [str(column) for column in random.permutation(list(rows[0]))]
    delimiter = random.choice([",", ";", "\t"]) if restyle else ","
    lines = [delimiter.join(columns), *(delimiter.join(str(row[column]) for column in columns) for row in rows)]
    if restyle:
        lines.insert(random.integers(len(lines)), "# a remark")
    if delimiter == ";":
        lines = [line.replace(".", ",") for line in lines]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\r\n" if restyle else "\n")
    return path


@pytest.mark.parametrize("harmless", [False, True])
def test_one_real_change_fails_and_names_its_column_and_row(tmp_path, harmless):
    for seed in range(40):
        random = np.random.default_rng(seed)
        rows, key, interval = generate(random)
        expected = save(tmp_path / f"expected{seed}.csv", rows, random, False)

        def compare(rows, name, random=random, key=key, interval=interval, expected=expected):
            edited = edit_harmlessly(rows, key[0], interval, random) if harmless else rows
            return compare_tables(expected, save(tmp_path / name, edited, random, harmless))

        assert compare(rows, f"same{seed}.csv").passed, seed
        index, column = random.integers(len(rows)), random.choice([name for name in rows[0] if name not in key])
        before, row, after = rows[:index], rows[index], rows[index + 1 :]
        place = ", ".join(f"{name} {row[name]}" for name in key)

        found = compare([*before, change(row, column, random), *after], f"changed{seed}.csv")
        assert [(each.column, each.row, each.rows) for each in found.divergences] == [(column, place, 1)], seed
        assert not found.passed and found.summary.startswith(f"{column} differs from {place} ("), seed
        assert compare([*before, *after], f"dropped{seed}.csv").summary == f"1 missing row, from {place}", seed
        late = row | {key[0]: row[key[0]] + interval * 0.4}
        assert compare([*before, late, *after], f"late{seed}.csv").first_missing_row == place, seed
