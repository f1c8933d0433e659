// Rounded here, since a driver may round either way when it stores a byte.
vec4 simcli_encode(vec3 linear) {
    // Within 0.003 of a level from 0 to 1. On llvmpipe, pow took an eighth of a frame.
    vec3 x = sqrt(sqrt(linear));
    vec3 curved = ((((69.551822 - 16.003543 * x) * x - 142.17669) * x + 317.27457) * x + 42.06837) * x - 15.715575;
    return vec4(floor(mix(curved, 3294.6 * linear, lessThan(linear, vec3(0.0031308))) + 0.5) / 255.0, 1.0);
}
