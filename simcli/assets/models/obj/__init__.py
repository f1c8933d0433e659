"""Wavefront OBJ, with its MTL libraries."""

from simcli.assets.models.faces import build_meshes
from simcli.assets.models.files import ModelFiles
from simcli.assets.models.obj.geometry import read_geometry
from simcli.assets.models.obj.materials import Library
from simcli.assets.models.surfaces import Surface
from simcli.base.errors import warn


def read_obj(source: ModelFiles) -> list[Surface]:
    geometry = read_geometry(source)
    library = Library(source, geometry.libraries)
    meshes = build_meshes(geometry.faces, source.path)
    surfaces = [library.surface_of(mesh, *geometry.materials[index]) for index, mesh in meshes.items()]
    if fault := geometry.lacking_uvs:
        if any(surface.material.texture or surface.glow for surface in surfaces):
            raise fault
        warn(f"{fault.file}: {fault.place}: {fault.problem}. No texture needs them.")
    return surfaces
