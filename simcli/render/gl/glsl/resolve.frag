// Averages the samples of each pixel.

uniform sampler2D u_samples;

out vec4 color;

void main() {
    ivec2 corner = ivec2(gl_FragCoord.xy) * SIDE;
    vec3 sum = vec3(0.0);
    for (int y = 0; y < SIDE; y++)
        for (int x = 0; x < SIDE; x++) sum += texelFetch(u_samples, corner + ivec2(x, y), 0).rgb;
    color = vec4(sum / float(SIDE * SIDE), 1.0);
#if ENCODES
    color = simcli_encode(clamp(color.rgb, 0.0, 1.0));
#endif
}
