// The light that comes from each direction.

uniform vec3 u_light_towards, u_light_color;

vec3 dusk(vec3 way) {
    float up = max(way.y, 0.0), sunward = max(dot(way, u_light_towards), 0.0);
    float near_sun = sunward * sunward * sunward * sunward;
    vec3 light = mix(vec3(0.004, 0.009, 0.035), vec3(0.075, 0.06, 0.15), exp(-5.0 * up));
    light += mix(vec3(0.2, 0.05, 0.05), vec3(1.0, 0.3, 0.07), near_sun) * exp(-16.0 * up) * (0.35 + near_sun);
    return light + u_light_color * 0.01 / (1.002 - sunward) * 0.1;
}
