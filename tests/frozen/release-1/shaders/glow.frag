uniform float u_time;
out vec4 color;
void main() { color = vec4(0.2 + 9.0 * u_time, 0.4, 0.1, 1.0); }
