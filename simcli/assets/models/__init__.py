"""Model files: OBJ with MTL, glTF and GLB, STL and PLY."""

from pathlib import Path

import numpy as np

from simcli.assets.models.gltf import read_gltf
from simcli.assets.models.mend import mend
from simcli.assets.models.obj import read_obj
from simcli.assets.models.ply import read_ply
from simcli.assets.models.source import Source
from simcli.assets.models.stl import read_stl
from simcli.assets.models.surfaces import check_extent, to_model
from simcli.base.errors import InputError, warn
from simcli.model.geometry import Model
from simcli.model.imports import ImportOptions

__all__ = ["MODEL_SUFFIXES", "load_model"]

_READERS = {".obj": read_obj, ".gltf": read_gltf, ".glb": read_gltf, ".stl": read_stl, ".ply": read_ply}
_AS_IT_IS = ImportOptions()
MODEL_SUFFIXES = tuple(_READERS)


def load_model(path: Path, options: ImportOptions = _AS_IT_IS) -> Model:
    """Reads a model with its materials and textures. Warns once about what the file holds that is not drawn."""
    if (reader := _READERS.get(path.suffix.lower())) is None:
        remedy = f"Export it as one of: {', '.join(MODEL_SUFFIXES)}."
        raise InputError("this is not a model format that simcli reads", file=path, remedy=remedy)
    source = Source(path)
    # Overflow and NaN from a broken file are caught by looking at the results.
    with np.errstate(all="ignore"):
        surfaces = reader(source)
        not_drawn = ", ".join(sorted(source.not_drawn))
        if not surfaces:
            problem = "the model has no faces" + (f" (not drawn: {not_drawn})" if not_drawn else "")
            raise InputError(problem, file=path, remedy="Check that the file is complete, and export it as a mesh.")
        check_extent(surfaces, path, "node transforms")
        surfaces = mend(surfaces, options)
        check_extent(surfaces, path, "import")
    if not_drawn:
        warn(f"{path}: not drawn: {not_drawn}")
    return to_model(surfaces)
