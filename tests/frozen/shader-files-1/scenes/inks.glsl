const vec3 WARM = vec3(0.9, 0.4, 0.1);
const vec3 COLD = vec3(0.1, 0.3, 0.8);
