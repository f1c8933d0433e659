import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import tomllib
from importlib import metadata
from pathlib import Path
from types import SimpleNamespace

import jsonschema
import pytest
import yaml

from tests.support import ROOT
from tests.support.projects import files_in, write

WORKFLOW = Path(".github/workflows/simcli.yml")
COMMIT = {"vcs_info": {"vcs": "git", "commit_id": "abc123"}}


def source():
    return yaml.safe_load(WORKFLOW.read_text(encoding="utf-8"))["env"]["SIMCLI_SOURCE"]


def steps():
    return yaml.safe_load(WORKFLOW.read_text(encoding="utf-8"))["jobs"]["test"]["steps"]


def test_nothing_is_overwritten(simcli):
    write("new/scenes/starter.toml", "mine")
    assert "kept   new/scenes/starter.toml" in simcli("init", "new").output
    before = files_in(".")
    assert "wrote" not in simcli("init", "new").output
    assert files_in(".") == before and before["new/scenes/starter.toml"] == b"mine" and len(before) == 7
    simcli("init", "new/scenes/starter.toml", status=2)


def test_the_scene_points_to_a_schema_that_it_fits(simcli):
    simcli("init")
    text = Path("scenes/starter.toml").read_text(encoding="utf-8")
    schema = Path("scenes", re.match("#:schema (.*)", text)[1]).read_text(encoding="utf-8")
    assert schema == simcli("schema").stdout
    jsonschema.validate(tomllib.loads(text), json.loads(schema))


def test_the_workflow_keeps_the_cache_and_uploads_the_results(simcli):
    simcli("init")
    workflow = yaml.safe_load(WORKFLOW.read_text(encoding="utf-8"))
    steps = {step.get("run") or step["uses"].partition("@")[0]: step for step in workflow["jobs"]["test"]["steps"]}
    order = ["actions/cache/restore", "simcli warm", "actions/cache/save", "simcli test", "pytest"]
    assert [name for name in steps if name in order] == order
    assert steps[order[0]]["with"] == steps[order[2]]["with"]
    assert "SIMCLI_CACHE_DIR" in steps[order[0]]["with"]["path"] and "SIMCLI_CACHE_DIR" in workflow["env"]
    assert steps["actions/upload-artifact"]["with"]["path"] == "simcli-results/"
    assert not any(re.search(rb"install\W+simcli\b", text) for text in files_in(".").values())


@pytest.mark.parametrize(
    ("engine", "needed"),
    [
        ("c", ["make -C scenes"]),
        ("pygame", ['"pygame"']),
        ("mujoco", ['"mujoco"', "libegl1"]),
        ("gymnasium", ['"gymnasium[classic-control]"']),
    ],
)
def test_the_workflow_gets_what_the_engine_needs_before_the_checks(simcli, engine, needed):
    simcli("init", "--engine", engine)
    commands = [step.get("run", "") for step in steps()]
    assert all(text in "".join(commands[: commands.index("simcli test")]) for text in needed)


@pytest.mark.skipif(not shutil.which("bash"), reason="there is no bash")
@pytest.mark.parametrize(("status", "fails", "output"), [(0, False, ""), (1, False, "changed=true\n"), (2, True, "")])
def test_changed_goldens_do_not_fail_a_pull_request_but_a_broken_diff_does(simcli, status, fails, output):
    simcli("init")
    (step,) = (step for step in steps() if step.get("id") == "diff")
    write("output", "")
    script = f"GITHUB_OUTPUT=output; simcli() {{ return {status}; }}; {step['run']}"
    assert bool(subprocess.run(["bash", "-ec", script]).returncode) == fails
    assert Path("output").read_text() == output and "pull_request" in step["if"]


def test_git_takes_the_goldens_and_the_schema_as_generated(simcli):
    simcli("init")
    run("git", "init")
    names = ["golden/starter/frames.jsonl", "scenes/scene.schema.json", "scenes/starter.toml"]
    assert run("git", "check-attr", "linguist-generated", *names).split()[2::3] == ["set", "set", "unspecified"]


def test_what_a_kept_file_may_lack_is_said(simcli):
    assert "linguist-generated" not in simcli("init").output
    again = simcli("init", "--engine", "c").output
    assert "golden/** linguist-generated" in again and "may not run the c starter" in again


@pytest.mark.skipif(not shutil.which("actionlint"), reason="actionlint is not installed")
@pytest.mark.parametrize("arguments", [[], ["--engine", "mujoco"]])
def test_the_workflow_passes_actionlint(simcli, arguments):
    simcli("init", *arguments)
    subprocess.run(["actionlint", WORKFLOW], check=True)


@pytest.mark.parametrize(
    ("record", "expected"),
    [
        ({"url": "https://me:secret@example.com/s.git", **COMMIT}, "git+https://example.com/s.git@abc123"),
        ({"url": "https://secret@example.com/s?secret", **COMMIT}, "git+https://example.com/s@abc123"),
        ({"url": "ssh://git@example.com/s", "subdirectory": "d", **COMMIT}, "git+ssh://git@example.com/s@abc123#subdirectory=d"),
        ({"url": "file:///src/s", **COMMIT}, "git+file:///src/s@abc123"),
        ({"url": "https://example.com/s.whl", "archive_info": {}}, "https://example.com/s.whl"),
        ({"url": "file:///src/s.whl", "archive_info": {}}, ""),
        ({"url": "file:///src/s", "dir_info": {}}, ""),
        (None, ""),
    ],
)  # fmt: skip
def test_the_source_is_where_this_copy_came_from(simcli, monkeypatch, record, expected):
    installed = SimpleNamespace(read_text=lambda name: record and json.dumps(record))
    monkeypatch.setattr(metadata, "distribution", lambda name: installed)
    output = simcli("init").output
    assert source() == expected
    assert WORKFLOW.read_text(encoding="utf-8").count("FILL IN") == (not expected)
    assert ("Before you push" in output) == (not expected or "file:" in expected)


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("https://example.com/me/simcli", "git+https://example.com/me/simcli"),
        ("git+https://secret@example.com/simcli.git@v1", "git+https://example.com/simcli.git@v1"),
        ("git@example.com:me/simcli.git", "git+ssh://git@example.com/me/simcli.git"),
        ("https://example.com/simcli-1-py3-none-any.whl", "https://example.com/simcli-1-py3-none-any.whl"),
    ],
)
def test_a_given_source_is_put_as_pip_takes_it(simcli, given, expected):
    output = simcli("init", "--source", given).output
    assert source() == expected and ("warning" in output) == ("secret" in given)


@pytest.mark.parametrize("given", ["simcli", "", "https://a b", "https://example.com/${{ x }}", "https://[x"])
def test_a_source_that_is_no_url_is_refused(simcli, given):
    assert "not a URL" in simcli("init", "--source", given, status=2).stderr
    assert not files_in(".")


def run(*command, status=0, **options):
    process = subprocess.run(command, capture_output=True, encoding="utf-8", **options)
    assert process.returncode == status, process.stdout + process.stderr
    return process.stdout


def install(how, folder):
    """A new environment with simcli, which borrows its dependencies from this one. Returns its programs' folder."""
    checkout, environment, uv = folder / "checkout", folder / "environment", (sys.executable, "-m", "uv")
    for name in ("simcli", "scenes"):
        shutil.copytree(ROOT / name, checkout / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, checkout)
    if how == "wheel":
        run(*uv, "build", "--wheel", "--python", sys.executable, cwd=checkout)
        (wanted,) = checkout.glob("dist/*.whl")
    else:
        for words in ("init", "add .", "-c user.name=test -c user.email=test@example.com commit --no-gpg-sign -m all"):
            run("git", *words.split(), cwd=checkout)
        wanted = f"git+{checkout.as_uri()}"
    run(*uv, "venv", "--python", sys.executable, environment)
    run(*uv, "pip", "install", "--no-deps", "--compile-bytecode", "--python", environment, wanted)
    paths = sysconfig.get_paths("venv", vars={"base": str(environment), "platbase": str(environment)})
    Path(paths["purelib"], "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    return Path(paths["scripts"])


@pytest.mark.slow
@pytest.mark.parametrize("how", ["wheel", "git"])
def test_a_newcomers_first_five_minutes(how, tmp_path, monkeypatch):
    programs = install(how, tmp_path)
    simcli, python = programs / "simcli", programs / "python"
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    monkeypatch.delenv("PYTHONPATH", raising=False)
    assert run(python, "-c", "import simcli; print(simcli.__file__)").startswith(os.fspath(tmp_path))

    run(simcli, "init")
    assert re.fullmatch(r"git\+file://.*/checkout@[0-9a-f]{40,}" if how == "git" else "", source())
    if how == "git":  # pip builds the same wheel from it, so the rest is the same
        return
    assert "golden created" in run(simcli, "test", "--update")
    run(simcli, "test")
    script = Path("scenes/starter.input")
    script.write_text(script.read_text().replace("2.5s..3s ", "2.6s..3s "))
    finding = "rover.heading differs from tick 151"
    assert finding in run(simcli, "test", status=1)
    report = Path("simcli-results/report.html").read_text(encoding="utf-8")
    assert finding in report and "data:image/png" in report
    assert "accepted" in run(simcli, "accept")
    monkeypatch.setenv("PYTEST_DISABLE_PLUGIN_AUTOLOAD", "1")
    assert "2 passed" in run(python, "-m", "pytest", "-p", "simcli", "-W", "error")
