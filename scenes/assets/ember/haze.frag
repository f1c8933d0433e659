// The far sea fades into the sky just above it.

uniform sampler2D u_picture, u_depth;

in vec2 v_uv;
out vec4 color;

void main() {
    float away = texture(u_depth, v_uv).r;
    float thickness = smoothstep(20.0, 150.0, away) * smoothstep(0.45, 0.5, v_uv.y);
    color = mix(texture(u_picture, v_uv), texture(u_picture, v_uv - vec2(0.0, 0.012)), thickness);
}
