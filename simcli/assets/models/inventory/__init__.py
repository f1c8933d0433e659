"""Lists what a model file holds, whether simcli draws it or not."""

import numpy as np

from simcli.assets.models import ModelFile
from simcli.assets.models.inventory.digests import HashSums, hash_rows, rounded
from simcli.assets.models.inventory.gltf import GltfInventory, Section
from simcli.assets.models.inventory.materials import MaterialFacts
from simcli.assets.models.surfaces import bounds_of
from simcli.base.arrays import quietly
from simcli.model.inventory import Facts, Inventory, quoted


@quietly
def inventory_of(file: ModelFile) -> Inventory:
    """`origin` is where the origin lies in the bounds, from 0 to 1 along each axis."""
    low, high = bounds = bounds_of([surface.mesh for surface in file.contents.surfaces])
    origin = np.where(high > low, -low / (high - low), 0.5)
    if file.document and file.contents.rig:
        sections = GltfInventory(file.document, file.contents.rig).sections()
    else:
        sections = _of_surfaces(file)
    present = {kind: section for kind, section in sections.items() if section}
    return {"bounds": rounded(bounds), "origin": rounded(np.rint(origin * 1e6) / 1e6), **present}


def _of_surfaces(file: ModelFile) -> dict[str, Section]:
    """The other formats hold one mesh."""
    sums, describe, triangles = HashSums(), MaterialFacts(file.source), 0
    materials: Section = {}
    for surface in file.contents.surfaces:
        mesh, name = surface.mesh, surface.name or f"#{len(materials)}"
        arrays = {
            "positions": mesh.positions,
            "normals": mesh.normals,
            "texture coordinates": mesh.uvs,
            "vertex colors": mesh.colors,
        }
        hashes = {attribute: hash_rows(values) for attribute, values in arrays.items() if values is not None}
        sums.add_vertices(hashes, mesh.triangles.ravel(), 3, name)
        materials[name], triangles = describe.of_surface(surface), triangles + len(mesh.triangles)
    facts: Facts = {"triangles": triangles, "materials": ", ".join(map(quoted, sorted(materials))), **sums.facts()}
    return {"meshes": {"#0": facts}, "materials": dict(sorted(materials.items()))}
