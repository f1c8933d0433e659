uniform sampler2D u_picture, u_depth;
uniform vec3 fog;
uniform float density;

in vec2 v_uv;
out vec4 color;

void main() {
    float thickness = density * texture(u_depth, v_uv).r;
    color = vec4(mix(fog, texture(u_picture, v_uv).rgb, exp(-thickness * thickness)), 1.0);
}
