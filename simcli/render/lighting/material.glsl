// A lit surface. Positions are measured from the eye, along the world's axes. `material.py` gives the defines.

in vec3 v_position, v_normal;
in vec4 v_tangent, v_color, simcli_uvs12, simcli_uvs34;
in vec2 v_uv;
out vec4 color;

#define UV0 v_uv
#define UV1 simcli_uvs12.xy
#define UV2 simcli_uvs12.zw
#define UV3 simcli_uvs34.xy
#define UV4 simcli_uvs34.zw

uniform vec4 u_color;
uniform vec3 u_ambient, emissive, emissive_tint;
uniform float metallic, roughness, normal_scale, occlusion_strength;
uniform sampler2D u_texture, metallic_roughness_map, normal_map, occlusion_map, emissive_map;
uniform vec4 eye;  // (0, 0, 0, 1), or the direction to an orthographic one and 0

vec3 unit(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-36));
}

#if PBR
uniform sampler2D environment;
uniform float environment_peak;

// `environment.py` describes the layout.
vec3 radiance(vec2 folded, float level) {
    vec2 texel = level < 0.5 ? folded * SHARP : folded * BLURRED + vec2((level - 1.0) * (BLURRED + 1.0), SHARP + 1.0);
    return textureLod(environment, (texel + 0.5) * (1.0 / vec2(SHARP + 1.0, SHARP + BLURRED + 2.0)), 0.0).rgb;
}

vec2 octahedral(vec3 direction) {
    vec2 at = direction.xz * (1.0 / max(abs(direction.x) + abs(direction.y) + abs(direction.z), 1e-18));
    vec2 below = (1.0 - abs(at.yx)) * vec2(at.x < 0.0 ? -1.0 : 1.0, at.y < 0.0 ? -1.0 : 1.0);
    return (direction.y < 0.0 ? below : at) * 0.5 + 0.5;
}

// The split sum, with Karis' fit (2014) to the integral of the specular term.
vec3 from_environment(vec3 base, float metal, float rough, vec3 n, vec3 v) {
    float n_v = clamp(dot(n, v), 0.0, 1.0);
    vec4 fit = rough * vec4(-1.0, -0.0275, -0.572, 0.022) + vec4(1.0, 0.0425, 1.04, -0.04);
    float grazing = 1.04 * (min(fit.x * fit.x, exp2(-9.28 * n_v)) * fit.x + fit.y);
    float scale = fit.z - grazing, bias = max(fit.w + grazing, 0.0);
    vec2 mirrored = octahedral(2.0 * dot(n, v) * n - v);
    float level = min(floor(rough * BLURS), BLURS - 1.0);
    vec3 specular = mix(radiance(mirrored, level), radiance(mirrored, level + 1.0), rough * BLURS - level);
    vec3 diffuse = radiance(octahedral(n), BLURS) * base * ((1.0 - metal) * (1.0 - (0.04 * scale + bias)));
    return (diffuse + specular * (mix(vec3(0.04), base, metal) * scale + bias)) * environment_peak;
}

// Pi times the BRDF of glTF 2.0's Appendix B.
vec3 reflected(vec3 base, float metal, float rough, vec3 n, vec3 v, vec3 l) {
    vec3 h = unit(l + v), off = cross(n, h);  // 1 - (n . h)^2 would cancel in a sharp highlight
    float alpha = max(rough * rough, 0.001), a2 = alpha * alpha;
    float n_l = abs(dot(n, l)), n_v = abs(dot(n, v)), n_h = dot(n, h);
    float spread = dot(off, off) + n_h * n_h * a2;
    float masking = (n_l + sqrt(a2 + (1.0 - a2) * n_l * n_l)) * (n_v + sqrt(a2 + (1.0 - a2) * n_v * n_v));
    float specular = n_h > 0.0 ? a2 / (spread * spread * masking) : 0.0;
    float x = 1.0 - abs(dot(v, h)), edge = x * x * x * x * x;
    vec3 dielectric = mix(base, vec3(specular), 0.04 + 0.96 * edge);
    return mix(dielectric, specular * (base + (1.0 - base) * edge), metal);
}
#endif

#if LIGHTS
uniform vec3 light_color[LIGHTS];
uniform vec4 light_place[LIGHTS];  // the direction to it and 0, or its position and 1
uniform vec2 light_falloff[LIGHTS];  // 1 / range^2, and 1 for glTF's inverse square
uniform vec4 light_cone[LIGHTS];  // its dot product with (l, 1) runs from 0 at the outer edge to 1 at the inner

float fade(int i, float squared, vec3 l) {
    float reach = squared * light_falloff[i].x, rest = max(1.0 - reach, 0.0);
    float inside = clamp(dot(light_cone[i], vec4(l, 1.0)), 0.0, 1.0);
    float physical = max(1.0 - reach * reach, 0.0) / max(squared, 1e-12);
    return (light_falloff[i].y > 0.0 ? physical : rest * rest) * inside * inside;
}
#endif

#if SUN_SHADOWS || LAMP_SHADOWS
uniform sampler2D u_shadows;  // a column of maps for each light that has any
uniform float shadow_size;
uniform vec3 shadow_axes[3 * LIGHTS];  // right, down and ahead
uniform vec4 shadow_maps[LIGHTS];  // its column or -1, the number of maps, their focal length, where depth starts
uniform vec3 cascades[CASCADES * LIGHTS];  // the top left corner, and texels a unit

// How many texels a surface is lifted, so that on a plane none of those that `unblocked` reads lies before it.
float clearance(vec3 n) {
    return 1.5 * (abs(n.x) + abs(n.y)) + 0.25;
}

// The share of a square of 2 x 2 texels that sees the light.
float unblocked(vec2 at, float depth, float column, float row) {
    vec2 middle = clamp(floor(at), 1.0, shadow_size - 2.0), past = clamp(at - middle, 0.0, 1.0);
    ivec2 first = ivec2(middle + vec2(column, row) * shadow_size) - 1;
    vec3 across = vec3(1.0 - past.x, 1.0, past.x), down = vec3(1.0 - past.y, 1.0, past.y);
    float sum = 0.0;
    for (int y = 0; y < 3; y++) {
        vec3 stored = vec3(
            texelFetch(u_shadows, first + ivec2(0, y), 0).r,
            texelFetch(u_shadows, first + ivec2(1, y), 0).r,
            texelFetch(u_shadows, first + ivec2(2, y), 0).r
        );
        sum += down[y] * dot(across, step(depth * 0.999998, stored));
    }
    return 0.25 * sum;
}

vec3 as_light_sees(int i, vec3 v) {
    return vec3(dot(shadow_axes[3 * i], v), dot(shadow_axes[3 * i + 1], v), dot(shadow_axes[3 * i + 2], v));
}

float sunlit(int i, vec3 normal) {
    vec3 p = as_light_sees(i, v_position), n = as_light_sees(i, normal), cascade = vec3(0.0);
    float row = -1.0, middle = 0.5 * shadow_size;
    for (int k = CASCADES - 1; k >= 0; k--) {
        vec3 each = cascades[CASCADES * i + k];
        vec2 off = abs((p.xy - each.xy) * each.z - middle);
        bool holds = max(off.x, off.y) < middle - MARGIN;
        cascade = holds ? each : cascade;
        row = holds ? float(k) : row;
    }
    if (row < 0.0) return 1.0;
    p += n * (clearance(n) / cascade.z);
    return unblocked((p.xy - cascade.xy) * cascade.z, p.z - shadow_maps[i].w, shadow_maps[i].x, row);
}

float lamplit(int i, vec3 normal) {
    vec3 p = as_light_sees(i, v_position - light_place[i].xyz), n = as_light_sees(i, normal);
    float row = 0.0, scale = 0.5 * shadow_size * shadow_maps[i].z;
    if (shadow_maps[i].y > 1.0) {  // the faces of a cube
        vec3 size = abs(p);
        float axis = size.z >= max(size.x, size.y) ? 0.0 : size.x >= size.y ? 1.0 : 2.0;
        p = axis == 0.0 ? p : axis == 1.0 ? p.yzx : p.zxy;
        n = axis == 0.0 ? n : axis == 1.0 ? n.yzx : n.zxy;
        vec3 turn = p.z < 0.0 ? vec3(1.0, -1.0, -1.0) : vec3(1.0);
        row = 2.0 * axis + 0.5 - 0.5 * turn.z;
        p *= turn;
        n *= turn;
    }
    p += n * (clearance(n) * p.z / scale);
    return unblocked(p.xy * (scale / max(p.z, 1e-18)) + 0.5 * shadow_size, p.z, shadow_maps[i].x, row);
}
#endif

void main() {
    vec4 base = u_color;
#if COLORED
    base *= v_color;
#endif
#if TEXTURED
    base *= texture(u_texture, v_uv);
#endif
    float side = gl_FrontFacing ? 1.0 : -1.0;
    vec3 surface = unit(v_normal) * side, n = surface, glow = emissive;
#ifdef NORMAL_MAP
    vec3 bump = (2.0 * texture(normal_map, NORMAL_MAP).xyz - 1.0) * vec3(normal_scale, normal_scale, 1.0);
    vec3 tangent = unit(v_tangent.xyz);
    n = unit(tangent * (bump.x * side) + cross(n, tangent) * (bump.y * v_tangent.w) + n * bump.z);
#endif
#ifdef EMISSIVE_MAP
    glow += emissive_tint * texture(emissive_map, EMISSIVE_MAP).rgb;
#endif

#if PBR
    vec2 finish = vec2(metallic, roughness);
#ifdef METALLIC_ROUGHNESS_MAP
    finish *= texture(metallic_roughness_map, METALLIC_ROUGHNESS_MAP).bg;
#endif
    vec3 v = unit(eye.xyz - v_position * eye.w);
    vec3 sum = u_ambient * from_environment(base.rgb, finish.x, finish.y, n, v);
#else
    vec3 sum = u_ambient * base.rgb;
#endif
#ifdef OCCLUSION_MAP
    sum *= mix(1.0, texture(occlusion_map, OCCLUSION_MAP).r, occlusion_strength);
#endif

#if LIGHTS
    for (int i = 0; i < LIGHTS; i++) {
        vec3 l = light_place[i].xyz;
        float strength = 1.0;
        bool is_lamp = LAMPS > 0 && light_place[i].w > 0.0;
        if (is_lamp) {
            vec3 towards = l - v_position;
            l = unit(towards);
            strength = fade(i, dot(towards, towards), l);
        }
        strength *= dot(n, l);
        if (strength > 0.0) {
#if SUN_SHADOWS
            if (!is_lamp && shadow_maps[i].x >= 0.0) strength *= sunlit(i, surface);
#endif
#if LAMP_SHADOWS
            if (is_lamp && shadow_maps[i].x >= 0.0) strength *= lamplit(i, surface);
#endif
#if PBR
            sum += light_color[i] * strength * reflected(base.rgb, finish.x, finish.y, n, v, l);
#else
            sum += light_color[i] * strength * base.rgb;
#endif
        }
    }
#endif
    color = vec4(sum + glow, base.a);
}
