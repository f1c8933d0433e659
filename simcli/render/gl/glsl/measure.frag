// The distance and the id at the middle sample of each pixel. `lens.py` explains the depth values.

uniform sampler2D u_depths;
uniform isampler2D u_ids;
uniform ivec2 u_corner;  // of the viewport
uniform int u_side;
uniform bool u_perspective;
uniform vec2 u_planes;  // near and far
uniform float u_sky;
uniform float u_nothing;  // the distance to report for sky and background

layout(location = 0) out float gaze_distance;
layout(location = 1) out int id;

void main() {
    ivec2 middle = (ivec2(gl_FragCoord.xy) - u_corner) * u_side + u_side / 2;
    float depth = texelFetch(u_depths, middle, 0).r;
    if (u_perspective) gaze_distance = depth > u_sky ? u_planes.x / depth : u_nothing;
    else gaze_distance = depth < u_sky ? u_planes.x + 2.0 * depth * (u_planes.y - u_planes.x) : u_nothing;
#if IDS
    id = texelFetch(u_ids, middle, 0).r;
#endif
}
