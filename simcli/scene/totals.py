"""Adds up what a scene asks to have generated, so that too much is refused before any of it is made."""

from collections.abc import Iterator

from simcli.assets.patterns import pattern_size
from simcli.base import limits
from simcli.model.spec.document import SceneSpec
from simcli.model.spec.entities import ObjectSpec
from simcli.model.spec.looks import TextureSpec
from simcli.scene.places import Place


def check_totals(spec: SceneSpec, root: Place) -> None:
    """What comes from files is added to these totals as each is read."""
    bodies = triangles = texels = 0
    for index, table in enumerate(spec.bodies):
        if generator := table.disc or table.plummer:
            bodies += generator.count
            (root / "bodies" / index).within(limits.BODIES, bodies)
    for index, item in enumerate(spec.object):
        place = root / "object" / index / ("cells" if item.shape in ("terrain", "blocks") else "segments")
        triangles += _fewest_triangles(item, place)
        place.within(limits.TRIANGLES, triangles)
    patterns = {texture.picture: place for texture, place in _textures(spec, root) if texture.pattern}
    for pattern, place in patterns.items():
        width, height = pattern_size(pattern)
        texels += width * height
        place.within(limits.TEXELS_IN_ALL, texels)


def _fewest_triangles(item: ObjectSpec, place: Place) -> int:
    if item.shape in ("sphere", "capsule"):
        return item.segments * (item.segments - 3)
    if item.shape in ("cylinder", "cone"):
        return 2 * item.segments
    if item.shape not in ("terrain", "blocks") or item.heightmap or item.heights:
        return 0
    columns, rows = item.cells
    edge = item.shape == "terrain"
    place.within(limits.HEIGHTS, (columns + edge) * (rows + edge))
    return (2 if edge else 12) * columns * rows


def _textures(spec: SceneSpec, root: Place) -> Iterator[tuple[TextureSpec, Place]]:
    shaders = [(shader, root / "pass" / index) for index, shader in enumerate(spec.pass_)]
    for index, item in enumerate(spec.object):
        if item.texture:
            yield item.texture, root / "object" / index / "texture"
        if item.normal_map:
            yield item.normal_map, root / "object" / index / "normal_map"
        if item.shader:
            shaders.append((item.shader, root / "object" / index / "shader"))
    for shader, place in shaders:
        yield from ((texture, place / "textures" / name) for name, texture in shader.textures.items())
