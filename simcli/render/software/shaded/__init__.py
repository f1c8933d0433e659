"""Users' shaders on both software back ends.

`plan` compiles a frame's shaders and binds their uniforms. `vertices` runs vertex shaders before the rasteriser,
`fragments` is what the rasteriser calls in place of its own shading, and `passes` runs after it. Each is traced once
and run by either engine, which is why they give the same bytes.
"""
