#include "inks.glsl"
out vec4 color;
void main() { color = vec4(mod(gl_FragCoord.x, 8.0) < 4.0 ? WARM : COLD, 1.0); }
