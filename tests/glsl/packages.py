"""Fetches public collections of shaders into `.cache/glsl/`, with their own package managers and without root."""

import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

from tests.portability.tools import Unavailable, call
from tests.support import ROOT

FOLDER = ROOT / ".cache" / "glsl"
_PIGLIT_PARTS = ("*/spec/glsl-[13]*", "*/spec/glsl-es-[13].00/*", "*/glslparsertest/*", "*/tests/shaders/*")


def npm_package(name):
    def unpack(work):
        call("npm", "pack", "--ignore-scripts", name, cwd=work)
        with tarfile.open(next(work.glob("*.tgz"))) as archive:
            for member in archive:
                if member.isfile() and ".." not in (parts := Path(member.name).parts):
                    (path := work.joinpath("package", *parts[1:])).parent.mkdir(parents=True, exist_ok=True)
                    path.write_bytes(archive.extractfile(member).read())
        return work / "package"

    return _fetched(name, "npm", unpack)


def piglit():
    """Of its 2 GB, only the tests of the language are unpacked."""

    def unpack(work):
        call("apt-get", "download", "piglit", cwd=work)
        with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", next(work.glob("*.deb"))], stdout=subprocess.PIPE) as deb:
            subprocess.run(["tar", "x", "--wildcards", *_PIGLIT_PARTS], stdin=deb.stdout, cwd=work, check=True)
        return next(work.glob("usr/lib/*/piglit"))

    return _fetched("piglit", "apt-get", unpack)


def _fetched(name, tool, unpack):
    if not (folder := FOLDER / name).exists():
        if not shutil.which(tool):
            raise Unavailable(f"{tool} is needed to fetch {name}")
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as work:
            unpack(Path(work)).rename(folder)
    return folder
