"""What the changed inputs say about changed pixels. A frame is a function of inputs and state, so they say a lot."""

from dataclasses import dataclass

from simcli.harness.record.inputs import Inputs, bare_key, changed_keys

_WHOLE_PICTURE = {
    "the size": ("render.size",),
    "the antialiasing": ("render.antialias",),
    "ticks_per_frame": ("time.ticks_per_frame",),
    "the lens": ("camera.fov", "camera.projection", "camera.half_height", "camera.near", "camera.far"),
    "the light": ("light", "render.ambient"),
    "ignore_regions": ("golden.ignore_regions",),
    "a full-screen shader": ("pass",),
}
_VIEW = {
    "the view": tuple(f"camera.{key}" for key in ("position", "look_at", "heading", "pitch", "roll", "controller"))
}
"""An engine's state does not hold the camera that the scene gives it."""
_BACKDROP = {"the background": ("render.background",), "the sky": ("sky",)}
_FAR_REACHING = ("trail", "flare")
_PAINT = ("color", "unlit", "emissive", "texture", "asset:textures", "vertex_colors", "height_colors")
_INHERITED = ("scale", "rotation", "animate")


@dataclass(frozen=True)
class Suspects:
    objects: frozenset[str]
    """Those whose own inputs, or an ancestor's, changed."""
    painted: frozenset[str]
    """Those among them of which only colours changed."""
    far_reaching: frozenset[str]
    """Those among them that also draw outside their own pixels."""
    adornments: dict[str, str]
    """`trail` or `flare`, for those among them of which nothing else changed."""
    overlaid: bool
    """Whether a trail or a flare may have changed with them, and so the colours of any other object."""
    whole_picture: tuple[str, ...]
    """Changed settings that can touch every object, in words."""
    backdrop: tuple[str, ...]
    soft_edges: bool
    """Whether pixels along an edge mix both sides."""


def find_suspects(expected: Inputs, actual: Inputs) -> Suspects:
    edits = {
        name: changed_keys(expected.objects.get(name, {}), actual.objects.get(name, {}))
        for name in expected.objects | actual.objects
        if expected.objects.get(name) != actual.objects.get(name)
    }
    far_reaching = {name for name, keys in edits.items() if any(key.startswith(_FAR_REACHING) for key in keys)}
    far_reaching |= {name for name in edits if any(k.startswith(_FAR_REACHING) for k in actual.objects.get(name, ()))}
    has_flares = any(key.startswith("flare") for keys in actual.objects.values() for key in keys)
    painted = {name for name, keys in edits.items() if all(key.startswith(_PAINT) for key in keys)}
    heirs = {name for name, keys in edits.items() if any(key.startswith(_INHERITED) for key in keys)}
    while children := {name for name, keys in actual.objects.items() if keys.get("parent") in heirs} - heirs:
        heirs |= children
    settings = [bare_key(key) for key in changed_keys(expected.settings, actual.settings)]
    is_engine = any(key.startswith("engine") for key in actual.settings)
    whole_picture, backdrop = (
        tuple(words for words, starts in group.items() if any(key.startswith(starts) for key in settings))
        for group in (_WHOLE_PICTURE | (_VIEW if is_engine else {}), _BACKDROP)
    )
    return Suspects(
        objects=frozenset(heirs.union(edits)),
        painted=frozenset(painted - heirs),
        far_reaching=frozenset(far_reaching),
        adornments={
            name: part
            for name in far_reaching
            for part in _FAR_REACHING
            if all(key.startswith(part) for key in edits[name])
        },
        overlaid=bool(far_reaching or (edits.keys() - painted and has_flares)),
        whole_picture=whole_picture,
        backdrop=backdrop,
        soft_edges="render.antialias" in actual.settings,
    )
