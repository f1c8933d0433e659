float hash(vec2 p) {
    return fract(sin(dot(p, vec2(41.37, 289.11))) * 43758.5453);
}

float noise(vec2 p) {
    vec2 cell = floor(p), f = smoothstep(0.0, 1.0, fract(p));
    float south = mix(hash(cell), hash(cell + vec2(1, 0)), f.x);
    return mix(south, mix(hash(cell + vec2(0, 1)), hash(cell + 1.0), f.x), f.y);
}

float distance_to(vec3 p) {
    float ground = p.y - noise(0.6 * p.xz) - 0.2 * noise(2.3 * p.xz);
    return min(0.7 * ground, length(p - vec3(0.0, 1.5 + 0.3 * cos(iTime), 4.0)) - 0.7);
}

void mainImage(out vec4 color, in vec2 at) {
    vec3 way = normalize(vec3((at - 0.5 * iResolution.xy) / iResolution.y - vec2(0.0, 0.15), 1.0));
    vec3 eye = vec3(0.3 * iTime, 2.0, 0.0);
    float t = 0.0;
    for (int i = 0; i < 40 && t < 30.0; i++) {
        float gap = distance_to(eye + t * way);
        if (gap < 0.002 * t) break;
        t += gap;
    }
    vec3 p = eye + t * way, sun = normalize(vec3(0.7, 0.5, -0.3));
    float lit = clamp((distance_to(p + 0.05 * sun) - distance_to(p)) / 0.04, 0.0, 1.0);
    vec3 sky = vec3(0.45, 0.6, 0.85) - 0.1 * atan(way.y, 0.4);
    vec3 light = mix(sky, vec3(0.9, 0.55, 0.25) * (0.12 + lit), exp(-0.004 * t * t));
    color = vec4(pow(light, vec3(0.4545)) + 0.06 * (hash(at + iTime) - 0.5), 1.0);
}
