uniform float u_time;

// The slope in X and Z, and the height, of the longest `count` waves.
vec3 waves(vec2 at, int count) {
    vec3 sum = vec3(0.0);
    vec2 way = vec2(0.28, 0.96);
    float number = 0.9;
    for (int i = 0; i < count; i++) {
        float phase = number * dot(way, at) + 0.6 * sqrt(9.8 * number) * u_time + float(i * i);
        sum += 0.042 * vec3(way * cos(phase), sin(phase) / number);
        way = mat2(-0.74, 0.6726, -0.6726, -0.74) * way;
        number *= 1.5;
    }
    return sum;
}
