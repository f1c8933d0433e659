// Texture filtering. Drivers pick one mip level for each 2 x 2 pixels and weigh texels in 8 bits, so it is done here.

#define NONE 0
#define NEAREST 1
#define LINEAR 2
#define REPEAT 0
#define CLAMP 1
#define MIRROR 2

uniform sampler2D u_atlas;  // bytes, which llvmpipe fetches several times as fast as 16-bit texels
uniform ivec2 u_texels;  // the size of level 0
uniform float u_last_level;

// Drivers' own sRGB decoding can be a level off. This polynomial is within 0.013 of a level for every byte.
vec4 texel(ivec2 at) {
    vec4 stored = texelFetch(u_atlas, at, 0);
#if SRGB
    vec3 x = stored.rgb;
    vec3 curve = ((((0.08141357 * x - 0.295079) * x + 0.6582597) * x + 0.5220458) * x + 0.03243153) * x + 0.0009282982;
    stored.rgb = mix(curve, x * (1.0 / 12.92), lessThan(x, vec3(0.04045)));
#endif
    return stored;
}

float wrapped(float t, int wrap) {
    return wrap == REPEAT ? fract(t) : wrap == CLAMP ? clamp(t, 0.0, 1.0) : 1.0 - abs(1.0 - 2.0 * fract(0.5 * t));
}

// The texel at `first` and the next one. Only one of them can be off the edge, and only by one.
ivec2 neighbours(int first, int size, int wrap) {
    if (wrap == REPEAT) return ivec2(first < 0 ? size - 1 : first, first + 1 >= size ? 0 : first + 1);
    return ivec2(max(first, 0), min(first + 1, size - 1));
}

vec4 from_level(vec2 uv, int level, bool smoothly) {
    ivec2 size = max(u_texels >> level, 1);
    ivec2 along = u_texels - (u_texels >> max(level - 1, 0));
    ivec2 corner = level == 0 ? ivec2(0) : u_texels.y > u_texels.x ? ivec2(u_texels.x, along.y) : ivec2(along.x, u_texels.y);
    vec2 at = uv * vec2(size);
#if MAGNIFY == NEAREST && MINIFY == NEAREST
    return texel(corner + min(ivec2(at), size - 1));
#else
    at = smoothly ? at - 0.5 : min(floor(at), vec2(size - 1));
    vec2 first = floor(at);
    vec2 weight = at - first;
    ivec2 x = corner.x + neighbours(int(first.x), size.x, WRAP_U);
    ivec2 y = corner.y + neighbours(int(first.y), size.y, WRAP_V);
    vec4 above = mix(texel(ivec2(x[0], y[0])), texel(ivec2(x[1], y[0])), weight.x);
    vec4 below = mix(texel(ivec2(x[0], y[1])), texel(ivec2(x[1], y[1])), weight.x);
    return mix(above, below, weight.y);
#endif
}

// uv / w and 1 / w are linear on the screen, so their differences give the exact derivative at this very sample.
float level_of_detail(vec2 uv) {
    float q = gl_FragCoord.w;
    vec2 scale = vec2(u_texels) / q;
    vec2 across = (dFdx(uv * q) - uv * dFdx(q)) * scale;
    vec2 down = (dFdy(uv * q) - uv * dFdy(q)) * scale;
    return 0.5 * log2(max(max(dot(across, across), dot(down, down)), 1e-30));
}

vec4 filtered(vec2 uv) {
    float detail = level_of_detail(uv);
    bool smoothly = detail > 0.0 ? MINIFY == LINEAR : MAGNIFY == LINEAR;
    detail = clamp(detail, 0.0, u_last_level);
    uv = vec2(wrapped(uv.x, WRAP_U), wrapped(uv.y, WRAP_V));
#if MIPMAP == LINEAR
    int level = int(detail);
    return mix(from_level(uv, level, smoothly), from_level(uv, level + int(detail < u_last_level), smoothly), fract(detail));
#elif MIPMAP == NEAREST
    return from_level(uv, int(detail + 0.5), smoothly);
#else
    return from_level(uv, 0, smoothly);
#endif
}
