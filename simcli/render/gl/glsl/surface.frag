// The colour of a sample of a built-in material.

in vec3 v_position;
in vec3 v_normal;
in vec2 v_uv;
in vec4 v_color;

uniform vec4 u_color;
uniform vec3 u_emissive;
uniform float u_rim;
uniform vec3 u_ambient;

out vec4 color;

#if SUNS
uniform vec3 u_sun_towards[SUNS];
uniform vec3 u_sun_color[SUNS];
#endif
#if LAMPS
uniform vec4 u_lamp[LAMPS];  // position, and 1 / range squared
uniform vec3 u_lamp_color[LAMPS];
#endif

vec3 unit(vec3 v) {
    return v * inversesqrt(max(dot(v, v), 1e-36));
}

vec3 light() {
    vec3 normal = unit(v_normal);
#if DOUBLE_SIDED
    normal = gl_FrontFacing ? normal : -normal;
#endif
    vec3 sum = u_ambient;
#if SUNS
    for (int i = 0; i < SUNS; i++) sum += u_sun_color[i] * max(dot(normal, u_sun_towards[i]), 0.0);
#endif
#if LAMPS
    for (int i = 0; i < LAMPS; i++) {
        vec3 towards = u_lamp[i].xyz - v_position;
        float fade = max(1.0 - dot(towards, towards) * u_lamp[i].w, 0.0);
        sum += u_lamp_color[i] * (fade * fade * max(dot(normal, unit(towards)), 0.0));
    }
#endif
    return sum;
}

void main() {
    color = u_color;
#if COLORED
    color *= v_color;
#endif
#if TEXTURED
    color *= filtered(v_uv);
#endif
#if DISC
    color.a *= smoothstep(0.0, 1.0, (1.0 - 2.0 * length(v_uv - 0.5)) / max(u_rim, 1e-20));
#endif
#if LIT
    color.rgb *= light();
#endif
    color.rgb += u_emissive;
}
