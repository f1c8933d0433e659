"""Wavefront OBJ, with its MTL libraries."""

from simcli.assets.models.faces import build_meshes
from simcli.assets.models.obj.geometry import read_geometry
from simcli.assets.models.obj.materials import Library
from simcli.assets.models.source import Source
from simcli.assets.models.surfaces import Surface


def read_obj(source: Source) -> list[Surface]:
    geometry = read_geometry(source)
    library = Library(source, geometry.libraries)
    meshes = build_meshes(geometry.faces, source.path)
    return [library.dress(mesh, *geometry.materials[index]) for index, mesh in meshes.items()]
