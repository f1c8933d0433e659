// A few distance fields on a floor, with a soft shadow and ambient occlusion.
uniform vec2 u_resolution;
uniform float u_time;
in vec2 v_uv;
out vec4 color;

float box(vec3 p, vec3 reach) {
    vec3 q = abs(p) - reach;
    return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
}

float blend(float a, float b, float k) {
    float h = clamp(0.5 + 0.5 * (b - a) / k, 0.0, 1.0);
    return mix(b, a, h) - k * h * (1.0 - h);
}

float scene(vec3 p) {
    float ball = length(p - vec3(sin(u_time), 1.0, 0.0)) - 0.8;
    float block = box(p - vec3(-1.2, 0.5, 0.3), vec3(0.5)) - 0.05;
    float ring = length(vec2(length(p.xz - vec2(1.6, 0.5)) - 0.7, p.y - 0.25)) - 0.22;
    return min(p.y, blend(blend(ball, block, 0.4), ring, 0.3));
}

vec3 normal_at(vec3 p) {
    vec2 e = vec2(0.002, -0.002);
    return normalize(e.xyy * scene(p + e.xyy) + e.yyx * scene(p + e.yyx) + e.yxy * scene(p + e.yxy) + e.xxx * scene(p + e.xxx));
}

float shadow(vec3 p, vec3 towards) {
    float light = 1.0, t = 0.05;
    for (int i = 0; i < 32 && t < 8.0; i++) {
        float d = scene(p + towards * t);
        light = min(light, 8.0 * d / t);
        if (light < 0.01) return 0.0;
        t += clamp(d, 0.03, 0.6);
    }
    return light;
}

void main() {
    vec2 uv = (v_uv - 0.5) * u_resolution / u_resolution.y;
    vec3 eye = vec3(0.0, 1.8, 5.0), ray = normalize(vec3(uv.x, -uv.y - 0.25, -1.2));
    vec3 sky = mix(vec3(0.7, 0.8, 0.9), vec3(0.2, 0.4, 0.8), clamp(3.0 * ray.y, 0.0, 1.0)), seen = sky;
    float t = 0.0;
    for (int i = 0; i < 96; i++) {
        float d = scene(eye + ray * t);
        if (d < 0.001 * t || t > 30.0) break;
        t += d;
    }
    if (t < 30.0) {
        vec3 p = eye + ray * t, n = normal_at(p), sun = normalize(vec3(0.6, 0.7, 0.4));
        float open = 1.0;
        for (int i = 1; i <= 4; i++) open -= (0.1 * float(i) - scene(p + 0.1 * float(i) * n)) / float(i);
        float lit = max(dot(n, sun), 0.0) * shadow(p + 0.01 * n, sun);
        float gloss = pow(max(dot(reflect(ray, n), sun), 0.0), 24.0);
        seen = (0.5 + 0.3 * cos(p + vec3(0, 2, 4))) * (lit + 0.25 * open) + lit * gloss;
        seen = mix(sky, seen, exp(-0.004 * t * t));
    }
    color = vec4(seen, 1.0);
}
