// Spreads the light above a threshold along one axis.

uniform sampler2D u_picture;
uniform vec2 u_resolution, axis;
uniform float threshold;

in vec2 v_uv;
out vec4 color;

void main() {
    vec2 stride = axis * u_resolution.y / u_resolution / 180.0;
    vec4 sum = vec4(0.0);
    // Each tap lies between two pixels, and so reads both.
    for (float along = -7.75; along < 8.0; along++) {
        vec3 light = texture(u_picture, v_uv + along * stride).rgb;
        sum += exp(-0.05 * along * along) * vec4(max(light - threshold, 0.0), 1.0);
    }
    color = sum / sum.a;
}
