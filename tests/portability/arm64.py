"""Debian's ARM64 Python and the emulator that runs it, unpacked into a folder. Needs no root and installs nothing."""

import shutil

from tests.portability.tools import Unavailable, call

# The first ARMv8 instruction set, which every ARM64 machine has.
CPU = "cortex-a53"
PLATFORM = "aarch64-manylinux_2_28"


def emulated_python(folder):
    """The words of the command that starts it."""
    system, emulator = folder / "system", folder / "qemu-aarch64"
    if not (folder / "complete").exists():
        if not (shutil.which("apt-get") and shutil.which("dpkg")):
            raise Unavailable("the emulated Python comes from apt, which this machine lacks")
        shutil.rmtree(folder, ignore_errors=True)
        _unpack("arm64", ["python3", "libstdc++6"], system)
        _unpack(call("dpkg", "--print-architecture").strip(), ["qemu-user-static"], folder / "host")
        shutil.copy(folder / "host/usr/bin/qemu-aarch64-static", emulator)
        shutil.rmtree(folder / "host")
        if not (system / "lib").exists():  # newer releases keep the loader under /usr only
            (system / "lib").symlink_to("usr/lib")
        (folder / "complete").touch()
    return [emulator, "-cpu", CPU, "-L", system, system / "usr/bin/python3"]


def _unpack(architecture, packages, target):
    """Asks apt what an empty machine of that architecture would download, with this machine's sources."""
    state = target.with_suffix(".apt")
    for name in ("lists", "archives"):
        (state / name / "partial").mkdir(parents=True)
    (state / "status").touch()
    settings = {
        "APT::Architecture": architecture,
        "APT::Architectures": architecture,
        "APT::Install-Recommends": "false",
        "Acquire::Languages": "none",
        "Acquire::Retries": 3,
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
        "Dir::Log": state,
    }
    apt = ["apt-get", "--yes", *(f"--option={key}={value}" for key, value in settings.items())]
    call(*apt, "update")
    call(*apt, "install", "--download-only", *packages)
    for archive in sorted((state / "archives").glob("*.deb")):
        call("dpkg-deb", "--extract", archive, target)
    shutil.rmtree(state)
