// Rounded here, since a driver may round either way when it stores a byte.
vec4 simcli_encode(vec3 linear) {
    vec3 curved = mix(1.055 * pow(linear, vec3(1.0 / 2.4)) - 0.055, 12.92 * linear, lessThan(linear, vec3(0.0031308)));
    return vec4(floor(curved * 255.0 + 0.5) / 255.0, 1.0);
}
