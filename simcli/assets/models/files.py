"""The files of one model: where they are, and what has been read from them."""

import hashlib
import os
import re
from collections.abc import Iterator
from pathlib import Path

from simcli.base.arrays import U8
from simcli.base.errors import InputError
from simcli.base.limits import TEXELS, TEXELS_IN_ALL
from simcli.base.paths import spelled_on_disk
from simcli.formats.images import decode_ktx2, decode_rgba8, is_ktx2
from simcli.formats.text import read_bytes
from simcli.model.geometry import Image

EXPORT_AGAIN = "The file is damaged or incomplete: copy or export it again."

_LOCAL_URL = re.compile(r"^file:(?://(?:localhost)?(?=/))?(?:/(?=[a-z]:))?", re.IGNORECASE)
_REMOTE = re.compile(r"[a-z][a-z0-9+.-]+:/|//|/\?\?/", re.IGNORECASE)
_ABSOLUTE = re.compile(r"/|[a-z]:/", re.IGNORECASE)
_TEXTURE_FOLDERS = ("textures", "../textures")


class ModelFiles:
    def __init__(self, path: Path, *, pbr: bool = False, tangents: bool = False) -> None:
        self.path, self.pbr, self.tangents = path, pbr, tangents
        self.not_drawn: set[str] = set()
        self._decoded: dict[bytes, Image] = {}
        self._images: dict[tuple[int, bytes], Image] = {}
        self._linear: dict[Image, Image] = {}
        self._texels = 0

    def fault(self, place: str, problem: str, remedy: str = EXPORT_AGAIN) -> InputError:
        return InputError(problem, file=self.path, place=place, remedy=remedy)

    def read(self, path: Path | None = None) -> bytes:
        """The bytes of the model's own file, or of one that it refers to."""
        path = path or self.path
        if os.path.exists(path) and not (path.is_file() or path.is_dir()):  # noqa: PTH110 (it never raises)
            raise InputError("this is a device or a pipe", file=path, remedy="Name an ordinary file.")
        if not (data := read_bytes(path)):
            raise InputError("the file is empty", file=path, remedy="Copy or export it again.")
        return data

    def find(self, name: str, what: str, place: str, named_in: Path | None = None) -> Path:
        """The local file that `name` means, however the exporter's machine spelled it."""
        named_in = named_in or self.path
        spelled = _LOCAL_URL.sub("", name.strip().strip('"').replace("\\", "/"))
        if _REMOTE.match(spelled):
            problem = f"the {what} '{name[:200]}' is a network address, and simcli never fetches one"
            raise InputError(problem, file=named_in, place=place, remedy="Put it beside the model and name that copy.")
        candidates = list(dict.fromkeys(_candidates(spelled, named_in.parent, self.path.parent)))
        for folder, relative in candidates:
            # Devices, pipes and the kernel's endless files all have no size.
            if (found := spelled_on_disk(folder / relative, first_of_several=True)) and found.stat().st_size:
                return found
        looked = ", ".join(dict.fromkeys(str(folder / relative[:300]) for folder, relative in candidates))
        problem = f"the {what} '{name[:200]}' is missing or empty; looked, in any letter case, for {looked}"
        raise InputError(problem, file=named_in, place=place, remedy="Put it beside the model, or correct its name.")

    def image_file(self, name: str, place: str, named_in: Path | None = None) -> Image:
        path = self.find(name, "texture", place, named_in)
        return self.decode(self.read(path), path)

    def decode(self, data: bytes, file: Path) -> Image:
        digest = hashlib.sha256(data).digest()
        if digest not in self._decoded:
            pixels = decode_ktx2(data, file, TEXELS) if is_ktx2(data) else decode_rgba8(data, file, limit=TEXELS)
            self._decoded[digest] = self.share(pixels)
        return self._decoded[digest]

    def as_data(self, image: Image) -> Image:
        """The same bytes, standing for plain numbers."""
        return self._linear.setdefault(image, Image(image.pixels, linear=True))

    def share(self, pixels: U8) -> Image:
        """One Image for all equal pixels, so that back ends prepare it once."""
        image = Image(pixels if pixels.flags.c_contiguous else pixels.copy())
        shared = self._images.setdefault((len(pixels), hashlib.sha256(image.pixels.data).digest()), image)
        if shared is image:
            self._texels += pixels.shape[0] * pixels.shape[1]
            TEXELS_IN_ALL.check(self._texels, file=self.path)
        return shared


def _candidates(name: str, *folders: Path) -> Iterator[tuple[Path, str]]:
    """Places near the model come before an absolute path, which means something on one machine only."""
    steps = [step for step in name.split("/") if step]
    absolute = _ABSOLUTE.match(name)
    for folder in folders:
        if not absolute:
            yield folder, "/".join(steps)
        for tail in (steps[-2:], steps[-1:], *([textures, *steps[-1:]] for textures in _TEXTURE_FOLDERS)):
            yield folder, "/".join(tail)
    if absolute and Path(name).is_absolute():
        yield Path(absolute[0]), name[absolute.end() :]
