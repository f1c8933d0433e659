// A Gaussian blur of 7 x 7 bilinear taps.
uniform sampler2D image;
uniform vec2 u_resolution;
in vec2 v_uv;
out vec4 color;

void main() {
    vec3 sum = vec3(0.0);
    float total = 0.0;
    for (int y = -3; y <= 3; y++) {
        for (int x = -3; x <= 3; x++) {
            float weight = exp(-float(x * x + y * y) / 8.0);
            sum += weight * texture(image, v_uv + 1.5 * vec2(x, y) / u_resolution).rgb;
            total += weight;
        }
    }
    color = vec4(sum / total, 1.0);
}
