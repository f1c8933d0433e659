// A long raymarcher, for timing the compiler: terrain, water, a temple, trees and clouds, with reflections.
uniform vec2 u_resolution;
uniform float u_time;
in vec2 v_uv;
out vec4 color;

#define PI 3.14159265
#define FAR 60.0
#define saturate(x) clamp(x, 0.0, 1.0)

const int GROUND = 0, WATER = 1, STONE = 2, GOLD = 3, BARK = 4, LEAVES = 5;
const vec3 SUN = normalize(vec3(0.5, 0.55, 0.45));

struct Hit {
    float distance;
    int material;
};

struct Surface {
    vec3 albedo;
    float roughness;
    float metal;
};

// Noise

uint scramble(uint x) {
    x ^= x >> 16;
    x *= 0x7feb352du;
    x ^= x >> 15;
    x *= 0x846ca68bu;
    return x ^ (x >> 16);
}

float hash(vec2 p) {
    uvec2 q = uvec2(ivec2(p));
    return float(scramble(q.x + scramble(q.y)) >> 8) / 16777216.0;
}

float hash(vec3 p) {
    return fract(sin(dot(p, vec3(12.9898, 78.233, 37.719))) * 43758.5453);
}

float noise(vec2 p) {
    vec2 cell = floor(p), f = fract(p);
    f = f * f * (3.0 - 2.0 * f);
    return mix(mix(hash(cell), hash(cell + vec2(1, 0)), f.x),
               mix(hash(cell + vec2(0, 1)), hash(cell + vec2(1, 1)), f.x), f.y);
}

float noise(vec3 p) {
    vec3 cell = floor(p), f = smoothstep(0.0, 1.0, fract(p));
    vec2 e = vec2(0, 1);
    float near = mix(mix(hash(cell), hash(cell + e.yxx), f.x), mix(hash(cell + e.xyx), hash(cell + e.yyx), f.x), f.y);
    float far = mix(mix(hash(cell + e.xxy), hash(cell + e.yxy), f.x), mix(hash(cell + e.xyy), hash(cell + 1.0), f.x), f.y);
    return mix(near, far, f.z);
}

float octaves(vec2 p, int count) {
    float sum = 0.0, height = 0.5;
    for (int i = 0; i < count; i++) {
        sum += height * noise(p);
        p = mat2(1.6, 1.2, -1.2, 1.6) * p + 7.0;
        height *= 0.5;
    }
    return sum;
}

float cells(vec2 p) {
    float nearest = 8.0, second = 8.0;
    for (int y = -1; y <= 1; y++)
    for (int x = -1; x <= 1; x++) {
        vec2 cell = floor(p) + vec2(x, y);
        float d = distance(p, cell + vec2(hash(cell), hash(cell + 31.0)));
        if (d < nearest) {
            second = nearest;
            nearest = d;
        } else if (d < second) {
            second = d;
        }
    }
    return second - nearest;
}

// Shapes

mat2 turn(float angle) {
    float c = cos(angle), s = sin(angle);
    return mat2(c, s, -s, c);
}

float box(vec3 p, vec3 reach) {
    vec3 q = abs(p) - reach;
    return length(max(q, 0.0)) + min(max(q.x, max(q.y, q.z)), 0.0);
}

float cylinder(vec3 p, float radius, float height) {
    vec2 q = vec2(length(p.xz) - radius, abs(p.y) - height);
    return min(max(q.x, q.y), 0.0) + length(max(q, 0.0));
}

float torus(vec3 p, float major, float minor) {
    return length(vec2(length(p.xz) - major, p.y)) - minor;
}

float capsule(vec3 p, vec3 a, vec3 b, float radius) {
    vec3 along = b - a;
    return length(p - a - along * saturate(dot(p - a, along) / dot(along, along))) - radius;
}

float blend(float a, float b, float k) {
    float h = max(k - abs(a - b), 0.0) / k;
    return min(a, b) - 0.25 * k * h * h;
}

void around(inout vec2 p, float count) {
    float sector = 2.0 * PI / count;
    float angle = mod(atan(p.y, p.x) + 0.5 * sector, sector) - 0.5 * sector;
    p = length(p) * vec2(cos(angle), sin(angle));
}

void keep_nearer(inout Hit hit, float d, int material) {
    if (d < hit.distance) hit = Hit(d, material);
}

// The scene

float ground(vec2 p) {
    float hills = 3.0 * octaves(0.15 * p, 3) - 1.4;
    return mix(0.1, hills, smoothstep(3.0, 7.0, length(p)));
}

float temple(vec3 p) {
    float steps = FAR;
    for (int i = 0; i < 3; i++) {
        steps = min(steps, cylinder(p - vec3(0, 0.15 * float(i), 0), 2.8 - 0.25 * float(i), 0.15));
    }
    vec3 q = p;
    around(q.xz, 10.0);
    q.x -= 1.9;
    float flutes = 0.01 * cos(12.0 * atan(q.z, q.x));
    float columns = cylinder(q - vec3(0, 1.5, 0), 0.16 + flutes, 1.1);
    columns = blend(columns, box(q - vec3(0, 2.55, 0), vec3(0.22, 0.05, 0.22)), 0.1);
    float dome = max(abs(length(p - vec3(0, 2.3, 0)) - 2.0) - 0.08, 2.7 - p.y);
    return min(min(steps, columns), min(dome, torus(p - vec3(0, 2.7, 0), 1.95, 0.14)));
}

float ornament(vec3 p) {
    p.y -= 1.4;
    float d = length(p) - 0.25;
    for (int i = 0; i < 3; i++) {
        p.xy *= turn(0.7 + 0.3 * u_time);
        p.yz *= turn(1.1);
        d = min(d, torus(p, 0.45 + 0.15 * float(i), 0.035));
    }
    return d;
}

Hit scene(vec3 p) {
    float floor_height = ground(p.xz);
    Hit hit = Hit(0.7 * (p.y - floor_height), GROUND);
    keep_nearer(hit, p.y + 0.25, WATER);
    float outside = length(p - vec3(0, 1.5, 0)) - 3.6;
    if (outside < 0.5) {
        keep_nearer(hit, temple(p), STONE);
        keep_nearer(hit, ornament(p), GOLD);
    } else {
        keep_nearer(hit, outside, STONE);
    }
    vec2 plot = floor(p.xz / 5.0);
    if (length(plot + 0.5) > 2.0 && hash(plot) > 0.5) {
        vec3 q = vec3(mod(p.x, 5.0) - 2.5, p.y - floor_height, mod(p.z, 5.0) - 2.5);
        keep_nearer(hit, capsule(q, vec3(0), vec3(0.1, 1.4, 0), 0.09), BARK);
        keep_nearer(hit, 0.6 * (length(q - vec3(0.1, 1.8, 0)) - 0.6 - 0.3 * noise(4.0 * p)), LEAVES);
    }
    return hit;
}

bool march(vec3 origin, vec3 ray, int most, out Hit found) {
    float t = 0.02;
    for (int i = 0; i < most; i++) {
        Hit hit = scene(origin + ray * t);
        found = Hit(t, hit.material);
        if (abs(hit.distance) < 0.002 * t) return true;
        t += hit.distance;
        if (t > FAR) return false;
    }
    return true;
}

vec3 normal_at(vec3 p) {
    vec2 e = vec2(0.004, 0.0);
    return normalize(vec3(scene(p + e.xyy).distance - scene(p - e.xyy).distance,
                          scene(p + e.yxy).distance - scene(p - e.yxy).distance,
                          scene(p + e.yyx).distance - scene(p - e.yyx).distance));
}

float shadow(vec3 p) {
    float light = 1.0, t = 0.05;
    for (int i = 0; i < 24; i++) {
        float d = scene(p + SUN * t).distance;
        light = min(light, 10.0 * d / t);
        t += clamp(d, 0.05, 0.8);
        if (light < 0.005 || t > 12.0) break;
    }
    return saturate(light);
}

float occlusion(vec3 p, vec3 n) {
    float hidden = 0.0, weight = 1.0;
    for (float h = 0.05; h < 0.6; h += 0.12) {
        hidden += weight * (h - scene(p + h * n).distance);
        weight *= 0.7;
    }
    return saturate(1.0 - 1.2 * hidden);
}

// Light

vec3 sky(vec3 ray) {
    vec3 blue = mix(vec3(0.65, 0.75, 0.9), vec3(0.15, 0.3, 0.7), sqrt(saturate(ray.y)));
    blue += vec3(1.0, 0.8, 0.5) * (pow(saturate(dot(ray, SUN)), 400.0) + 0.2 * pow(saturate(dot(ray, SUN)), 8.0));
    float cloud = octaves(ray.xz / max(ray.y, 0.05) + 0.05 * u_time, 5);
    return mix(blue, vec3(0.95), smoothstep(0.5, 0.8, cloud) * smoothstep(0.0, 0.2, ray.y));
}

Surface surface_of(int material, vec3 p, inout vec3 n) {
    switch (material) {
    case GROUND:
        return Surface(mix(vec3(0.3, 0.24, 0.14), vec3(0.1, 0.25, 0.05), smoothstep(-0.2, 0.2, p.y) * n.y), 0.9, 0.0);
    case WATER:
        n = normalize(n + 0.04 * vec3(sin(5.0 * p.x + u_time), 0.0, cos(4.0 * p.z - u_time)));
        return Surface(vec3(0.2, 0.35, 0.4), 0.1, 0.8);
    case STONE:
        return Surface(vec3(0.75, 0.7, 0.62) * (0.7 + 0.3 * smoothstep(0.0, 0.08, cells(2.0 * p.xz + p.y))), 0.6, 0.0);
    case GOLD:
        return Surface(vec3(1.0, 0.75, 0.3), 0.25, 1.0);
    case BARK:
        return Surface(vec3(0.2, 0.12, 0.06), 0.9, 0.0);
    default:
        return Surface(vec3(0.08, 0.22, 0.04) * (0.5 + noise(9.0 * p)), 0.8, 0.0);
    }
}

vec3 fresnel(Surface surface, float cosine) {
    vec3 head_on = mix(vec3(0.04), surface.albedo, surface.metal);
    return head_on + (1.0 - head_on) * pow(1.0 - saturate(cosine), 5.0);
}

vec3 lit(Surface surface, vec3 p, vec3 n, vec3 ray) {
    vec3 h = normalize(SUN - ray);
    float a2 = pow(surface.roughness, 4.0), nh = saturate(dot(n, h));
    float spread = nh * nh * (a2 - 1.0) + 1.0;
    vec3 diffuse = surface.albedo * (1.0 - surface.metal);
    vec3 direct = diffuse + 0.25 * fresnel(surface, dot(h, SUN)) * a2 / (spread * spread);
    direct *= vec3(2.0, 1.8, 1.5) * saturate(dot(n, SUN)) * shadow(p + 0.02 * n);
    return direct + diffuse * vec3(0.3, 0.4, 0.55) * (0.6 + 0.4 * n.y) * occlusion(p, n);
}

vec3 trace(vec3 origin, vec3 ray) {
    vec3 seen = vec3(0.0), carried = vec3(1.0);
    for (int bounce = 0; bounce < 2; bounce++) {
        Hit hit;
        if (!march(origin, ray, bounce == 0 ? 120 : 40, hit)) break;
        vec3 p = origin + ray * hit.distance, n = normal_at(p);
        Surface surface = surface_of(hit.material, p, n);
        float clear = exp(-0.0008 * hit.distance * hit.distance);
        seen += carried * mix(vec3(0.65, 0.75, 0.9), lit(surface, p, n, ray), clear);
        carried *= clear * (1.0 - surface.roughness) * fresnel(surface, -dot(ray, n));
        origin = p + 0.02 * n;
        ray = reflect(ray, n);
        if (surface.metal == 0.0) break;
    }
    return seen + carried * sky(ray);
}

mat3 looking_at(vec3 eye, vec3 target) {
    vec3 ahead = normalize(target - eye), right = normalize(cross(ahead, vec3(0, 1, 0)));
    return mat3(right, cross(right, ahead), ahead);
}

vec3 tone_mapped(vec3 light) {
    return saturate(light * (2.5 * light + 0.03) / (light * (2.4 * light + 0.6) + 0.14));
}

vec3 graded(vec3 light) {
    float grey = dot(light, vec3(0.2126, 0.7152, 0.0722));
    return mix(vec3(grey), light, 1.1) * vec3(1.02, 1.0, 0.96);
}

void main() {
    vec2 uv = (v_uv - 0.5) * u_resolution / u_resolution.y * vec2(1, -1);
    vec3 eye = vec3(0.0, 2.4, 9.0);
    eye.xz *= turn(0.3 + 0.1 * u_time);
    vec3 ray = looking_at(eye, vec3(0.0, 1.7, 0.0)) * normalize(vec3(uv, 1.2));
    vec3 light = graded(tone_mapped(0.6 * trace(eye, ray)));
    light *= 1.0 - 0.3 * dot(uv, uv);
    light += (hash(vec3(gl_FragCoord.xy, u_time)) - 0.5) / 512.0;
    color = vec4(light, 1.0);
}
