"""Model files: OBJ with MTL, glTF and GLB, STL and PLY."""

from dataclasses import replace
from pathlib import Path

from simcli.assets.models.files import ModelFiles
from simcli.assets.models.gltf import read_gltf
from simcli.assets.models.gltf.document import Document
from simcli.assets.models.importing import apply_import_options
from simcli.assets.models.obj import read_obj
from simcli.assets.models.ply import read_ply
from simcli.assets.models.stl import read_stl
from simcli.assets.models.surfaces import Contents, Surface, check_extent, to_model
from simcli.assets.tangents import with_tangents
from simcli.base.arrays import quietly
from simcli.base.errors import InputError, warn
from simcli.model.geometry import Model
from simcli.model.spec.imports import ImportOptions

__all__ = ["MODEL_SUFFIXES", "ModelFile", "load_model"]

_READERS = {".obj": read_obj, ".stl": read_stl, ".ply": read_ply}
_ONLY_IN_PBR = {"lights", "metalness", "normal maps", "occlusion maps"}
_AS_IT_IS = ImportOptions()
MODEL_SUFFIXES = (".obj", ".gltf", ".glb", ".stl", ".ply")


def load_model(path: Path, options: ImportOptions = _AS_IT_IS, *, pbr: bool = False, tangents: bool = False) -> Model:
    """Reads a model with its materials and textures. Warns once about what the file holds that is not drawn.

    `pbr` also reads what only that shading uses: materials' `pbr`, the tangents for their normal maps, lights and
    cameras. `tangents` gives every mesh tangents.
    """
    return ModelFile(path, pbr=pbr, tangents=tangents).model(options)


class ModelFile:
    """A file that has been read, so that its model and its inventory come from one decoding."""

    @quietly
    def __init__(self, path: Path, *, pbr: bool = False, tangents: bool = False) -> None:
        if path.suffix.lower() not in MODEL_SUFFIXES:
            remedy = f"Export it as one of: {', '.join(MODEL_SUFFIXES)}."
            raise InputError("this is not a model format that simcli reads", file=path, remedy=remedy)
        self.source, self.document = ModelFiles(path, pbr=pbr, tangents=tangents), None
        if reader := _READERS.get(path.suffix.lower()):
            self.contents = Contents([_with_tangents(surface, tangents) for surface in reader(self.source)])
        else:
            self.document = Document(self.source)
            self.contents = read_gltf(self.document)
        if not self.contents.surfaces:
            problem = "the model has no faces" + (f" (not drawn: {self._not_drawn})" if self._not_drawn else "")
            raise InputError(problem, file=path, remedy="Check that the file is complete, and export it as a mesh.")
        check_extent(self.contents.surfaces, path, "node transforms")

    @quietly
    def model(self, options: ImportOptions = _AS_IT_IS, *, to_draw: bool = True) -> Model:
        """Warns of what is not drawn. Without `to_draw`, what `pbr` shading would draw is not mentioned."""
        if not to_draw:
            self.source.not_drawn -= _ONLY_IN_PBR
        contents = apply_import_options(self.contents, options)
        check_extent(contents.surfaces, self.source.path, "import")
        if self._not_drawn:
            warn(f"{self.source.path}: not drawn: {self._not_drawn}")
        return to_model(contents)

    @property
    def _not_drawn(self) -> str:
        return ", ".join(sorted(self.source.not_drawn))


def _with_tangents(surface: Surface, always: bool) -> Surface:
    normal_map = surface.material.pbr and surface.material.pbr.normal_map
    if not (always or normal_map):
        return surface
    # The glow's coordinates go through as one more set, since vertices may split.
    glow_sets = () if surface.glow_uvs is None else (surface.glow_uvs,)
    mesh = replace(surface.mesh, more_uvs=(*surface.mesh.more_uvs, *glow_sets))
    mesh = with_tangents(mesh, normal_map.uv_set if normal_map else 0)
    if not glow_sets:
        return replace(surface, mesh=mesh)
    return replace(surface, mesh=replace(mesh, more_uvs=mesh.more_uvs[:-1]), glow_uvs=mesh.more_uvs[-1])
