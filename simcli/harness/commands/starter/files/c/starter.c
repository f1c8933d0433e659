/* A marble and a small ray tracer. Only `main` knows of simcli. */
#include <math.h>

#include "simcli.h"

#define WIDTH 480
#define HEIGHT 270

enum { SKY, FLOOR, MARBLE, PRIZE, IDS };
static const char *const NAMES[IDS] = {"sky", "floor", "marble", "prize"};

typedef struct { double x, y, z; } vec;
typedef struct { vec at, velocity, color; double radius; } ball;

static const double GRAVITY = 14, JUMP_SPEED = 6, PUSH = 5, DRAG = 1.2;
static ball marble = {{-3, 0.5, 0}, {0, 0, 0}, {0.90, 0.12, 0.05}, 0.5};
static ball prize = {{1.7, 1.9, 0}, {0, 0, 0}, {1.00, 0.70, 0.05}, 0.3};
static int score;

static uint8_t pixels[HEIGHT * WIDTH * 3], ids[HEIGHT * WIDTH];
static float depth[HEIGHT * WIDTH];

static vec make(double x, double y, double z) { vec v = {x, y, z}; return v; }
static vec along(vec a, vec b, double t) { return make(a.x + t * b.x, a.y + t * b.y, a.z + t * b.z); }
static vec scaled(vec a, double t) { return make(t * a.x, t * a.y, t * a.z); }
static vec mix(vec a, vec b, double t) { return along(scaled(a, 1 - t), b, t); }
static double dot(vec a, vec b) { return a.x * b.x + a.y * b.y + a.z * b.z; }
static vec unit(vec a) { return scaled(a, 1 / sqrt(dot(a, a))); }

static void step(int push, int jump, double dt) {
    const vec apart = along(marble.at, prize.at, -1);
    if (jump && marble.at.y <= marble.radius) marble.velocity.y = JUMP_SPEED;
    marble.velocity.x += (PUSH * push - DRAG * marble.velocity.x) * dt;
    marble.velocity.y -= GRAVITY * dt;
    marble.at = along(marble.at, marble.velocity, dt);
    if (marble.at.y < marble.radius) {
        marble.at.y = marble.radius;
        marble.velocity.y = marble.velocity.y < -1 ? -0.4 * marble.velocity.y : 0;
    }
    if (sqrt(dot(apart, apart)) < marble.radius + prize.radius) {
        prize.at.x = -prize.at.x;
        score++;
    }
}

/* What a ray meets first, and how far away. */
static int cast(vec from, vec way, double *distance) {
    int id, found = way.y < 0 ? FLOOR : SKY;
    *distance = way.y < 0 ? -from.y / way.y : HUGE_VAL;
    for (id = MARBLE; id <= PRIZE; id++) {
        const ball *each = id == MARBLE ? &marble : &prize;
        const vec to = along(each->at, from, -1);
        const double middle = dot(to, way), half = middle * middle - dot(to, to) + each->radius * each->radius;
        if (half > 0 && middle - sqrt(half) > 1e-6 && middle - sqrt(half) < *distance) {
            *distance = middle - sqrt(half);
            found = id;
        }
    }
    return found;
}

static vec shade(vec from, vec way, int bounces) {
    const vec sun = unit(make(-0.5, 0.8, 0.45)), haze = make(0.80, 0.86, 0.92);
    const ball *hit;
    double distance, unused, light;
    const int id = cast(from, way, &distance);
    vec point, normal, color;
    if (id == SKY) return mix(haze, make(0.05, 0.35, 0.85), way.y / (way.y + 0.25));
    point = along(from, way, distance);
    hit = id == MARBLE ? &marble : &prize;
    normal = id == FLOOR ? make(0, 1, 0) : unit(along(point, hit->at, -1));
    light = cast(point, sun, &unused) == SKY ? fmax(0, dot(normal, sun)) : 0;
    if (id != FLOOR) color = hit->color;
    else color = fmod(floor(point.x) + floor(point.z), 2) != 0 ? make(0.10, 0.36, 0.40) : make(0.62, 0.74, 0.70);
    color = scaled(color, 0.35 + 0.65 * light);
    if (bounces) color = mix(color, shade(point, along(way, normal, -2 * dot(way, normal)), bounces - 1), 0.08);
    return mix(color, haze, fmin(1, distance * distance * distance / 20000));
}

static vec ray(double column, double row) { return unit(make(column - WIDTH / 2, 0.3 * HEIGHT - row, -1.5 * HEIGHT)); }

static void draw(void) {
    const vec eye = make(0, 2.2, 7);
    int i, sample;
    for (i = 0; i < WIDTH * HEIGHT; i++) {
        const vec way = ray(i % WIDTH + 0.5, i / WIDTH + 0.5);
        vec sum = make(0, 0, 0);
        double distance;
        ids[i] = (uint8_t)cast(eye, way, &distance);
        depth[i] = (float)(-distance * way.z);
        for (sample = 0; sample < 2; sample++)
            sum = along(sum, shade(eye, ray(i % WIDTH + 0.25 + 0.5 * sample, i / WIDTH + 0.25 + 0.5 * sample), 1), 0.5);
        pixels[3 * i] = (uint8_t)(255 * sqrt(sum.x));
        pixels[3 * i + 1] = (uint8_t)(255 * sqrt(sum.y));
        pixels[3 * i + 2] = (uint8_t)(255 * sqrt(sum.z));
    }
}

int main(void) {
    static simcli sim;
    while (simcli_next(&sim)) {
        if (sim.tick > 0) step(simcli_axis(&sim, "D", "A"), simcli_pressed(&sim, "Space"), sim.dt);
        simcli_number(&sim, "marble", "x", marble.at.x);
        simcli_number(&sim, "marble", "y", marble.at.y);
        simcli_integer(&sim, "marble", "score", score);
        if (sim.draw) {
            draw();
            simcli_color(&sim, pixels, WIDTH, HEIGHT, 3);
            simcli_depth(&sim, depth, WIDTH, HEIGHT);
            simcli_ids8(&sim, ids, WIDTH, HEIGHT);
            for (int id = FLOOR; id < IDS; id++) simcli_name(&sim, id, NAMES[id]);
        }
        simcli_reply(&sim);
    }
}
