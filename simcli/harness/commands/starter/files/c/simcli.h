/* simcli.h: lets simcli drive a C or C++ program, one line of JSON a tick each way. C99 and its library are all it needs.
 *
 *     static simcli sim;
 *     while (simcli_next(&sim)) {
 *         if (sim.tick > 0) step(simcli_held(&sim, "D"), sim.dt);
 *         simcli_number(&sim, "hero", "x", hero.x);
 *         if (sim.draw) simcli_color(&sim, draw(), WIDTH, HEIGHT, 3);
 *         simcli_reply(&sim);
 *     }
 *
 * Whatever else the program prints is its log. A failure is told on stderr, and exits with status 2.
 * Names that end in an underscore are the header's own. This file is under the MIT licence, as simcli is.
 */
#ifndef SIMCLI_H
#define SIMCLI_H

#include <float.h>
#include <locale.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct simcli_buffer_ {
    char *text;
    size_t length, room;
} simcli_buffer_;

/* It must start as zeros, as a static one does. */
typedef struct simcli {
    long long tick;   /* 0 asks for the start, with no step */
    double dt;        /* seconds */
    double mouse[2];  /* this tick's movement, right and down */
    double cursor[2]; /* pixels from the top left corner */
    double wheel;
    int double_click;
    int draw;      /* whether this tick wants pictures */
    int bottom_up; /* set it if your pictures start at the bottom row, as glReadPixels' do */

    simcli_buffer_ request_, state_, files_, names_, word_;
    size_t entity_; /* where the last entity in state_ starts */
} simcli;

/* ---- Text ---- */

static inline void simcli_fail_(const char *problem, const char *detail) {
    fprintf(stderr, "simcli.h: %s%s\n", problem, detail);
    exit(2);
}

static inline void simcli_insert_(simcli_buffer_ *buffer, size_t at, const char *text, size_t length) {
    if (buffer->length + length >= buffer->room) {
        buffer->room = 2 * (buffer->length + length) + 256;
        buffer->text = (char *)realloc(buffer->text, buffer->room);
        if (!buffer->text) simcli_fail_("out of memory", "");
    }
    memmove(buffer->text + at + length, buffer->text + at, buffer->length - at);
    memcpy(buffer->text + at, text, length);
    buffer->length += length;
    buffer->text[buffer->length] = '\0';
}

static inline void simcli_add_(simcli_buffer_ *buffer, const char *text) {
    simcli_insert_(buffer, buffer->length, text, strlen(text));
}

static inline void simcli_add_byte_(simcli_buffer_ *buffer, unsigned long byte) {
    const unsigned char low = (unsigned char)byte;
    simcli_insert_(buffer, buffer->length, (const char *)&low, 1);
}

static inline void simcli_clear_(simcli_buffer_ *buffer) {
    buffer->length = 0;
    simcli_add_(buffer, "");
}

static inline void simcli_add_quoted_(simcli_buffer_ *buffer, const char *text) {
    simcli_add_(buffer, "\"");
    for (; *text; text++) {
        const unsigned byte = (unsigned char)*text;
        char escape[16];
        if (byte >= 0x20 && byte != '"' && byte != '\\') {
            simcli_add_byte_(buffer, byte);
        } else {
            snprintf(escape, sizeof escape, "\\u%04x", byte);
            simcli_add_(buffer, escape);
        }
    }
    simcli_add_(buffer, "\"");
}

/* 17 digits read back as the same double. The locale's decimal point may be a comma. */
static inline void simcli_add_number_(simcli_buffer_ *buffer, double value) {
    char digits[40], *point;
    if (!(value >= -DBL_MAX && value <= DBL_MAX)) {
        simcli_add_(buffer, value > 0 ? "Infinity" : value < 0 ? "-Infinity" : "NaN");
        return;
    }
    snprintf(digits, sizeof digits, "%.17g", value);
    if ((point = strchr(digits, ',')) != NULL) *point = '.';
    simcli_add_(buffer, digits);
    if (!strpbrk(digits, ".e")) simcli_add_(buffer, ".0");
}

/* ---- The request ---- */

/* Passes what stands between two values. */
static inline const char *simcli_gap_(const char *at) { return at + strspn(at, " \t\r,:"); }

static inline const char *simcli_skip_(const char *at) {
    if (*at == '"') {
        for (at++; *at && *at != '"'; at++) at += *at == '\\' && at[1];
    } else if (*at == '[' || *at == '{') {
        for (at = simcli_gap_(at + 1); *at && *at != ']' && *at != '}';) at = simcli_skip_(at);
    } else {
        return simcli_gap_(at + strcspn(at, ",]}"));
    }
    return simcli_gap_(at + (*at != '\0'));
}

static inline unsigned long simcli_hex_(const char **at) {
    char digits[5] = "";
    size_t count = 0;
    while (count < 4 && (*at)[1]) digits[count++] = *++*at;
    return strtoul(digits, NULL, 16);
}

/* The JSON string at `at`, as UTF-8. */
static inline const char *simcli_unquoted_(simcli *sim, const char *at) {
    static const char escapes[] = "b\bf\fn\nr\rt\t";
    simcli_clear_(&sim->word_);
    for (at++; *at && *at != '"'; at++) {
        if (*at != '\\' || !at[1]) {
            simcli_add_byte_(&sim->word_, (unsigned char)*at);
        } else if (*++at != 'u') {
            const char *escape = strchr(escapes, *at);
            simcli_add_byte_(&sim->word_, (unsigned char)(escape ? escape[1] : *at));
        } else {
            unsigned long code = simcli_hex_(&at);
            int more;
            if (code >> 10 == 0x36 && strncmp(at + 1, "\\u", 2) == 0) { /* a surrogate pair */
                at += 2;
                code = 0x10000 + ((code & 0x3ff) << 10 | (simcli_hex_(&at) & 0x3ff));
            }
            more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);
            simcli_add_byte_(&sim->word_, more ? 0xff80ul >> more | code >> 6 * more : code);
            while (more--) simcli_add_byte_(&sim->word_, 0x80 | (code >> 6 * more & 0x3f));
        }
    }
    return sim->word_.text;
}

/* The value of a member of the object at `at`, or "". */
static inline const char *simcli_member_(simcli *sim, const char *at, const char *name) {
    if (*at != '{') return "";
    for (at = simcli_gap_(at + 1); *at == '"'; at = simcli_skip_(simcli_skip_(at)))
        if (strcmp(simcli_unquoted_(sim, at), name) == 0) return simcli_skip_(at);
    return "";
}

static inline const char *simcli_asked_(simcli *sim, const char *name) {
    return simcli_member_(sim, sim->request_.text, name);
}

static inline double simcli_read_number_(const char *at) {
    char digits[40] = "", *point;
    const size_t length = strspn(at, "+-.0123456789Ee");
    if (length < sizeof digits) memcpy(digits, at, length);
    if ((point = strchr(digits, '.')) != NULL) *point = *localeconv()->decimal_point;
    return strtod(digits, NULL);
}

static inline void simcli_read_pair_(const char *at, double pair[2]) {
    pair[0] = *at == '[' ? simcli_read_number_(simcli_gap_(at + 1)) : 0;
    pair[1] = *at == '[' ? simcli_read_number_(simcli_skip_(simcli_gap_(at + 1))) : 0;
}

static inline int simcli_lower_(char letter) { return letter >= 'A' && letter <= 'Z' ? letter + 32 : letter; }

static inline int simcli_lists_(simcli *sim, const char *list, const char *key) {
    const char *at = simcli_asked_(sim, list);
    for (at = simcli_gap_(at + (*at == '[')); *at == '"'; at = simcli_skip_(at)) {
        const char *listed = simcli_unquoted_(sim, at);
        size_t same = 0;
        while (key[same] && simcli_lower_(key[same]) == simcli_lower_(listed[same])) same++;
        if (!key[same] && !listed[same]) return 1;
    }
    return 0;
}

/* Waits for the next request. Returns 0 when the run is over. */
static inline int simcli_next(simcli *sim) {
    simcli_buffer_ *const buffers[] = {&sim->request_, &sim->state_, &sim->files_, &sim->names_, &sim->word_};
    const size_t count = sizeof buffers / sizeof *buffers;
    size_t i;
    int byte;
    for (i = 0; i < count; i++) simcli_clear_(buffers[i]);
    sim->entity_ = 0;
    while ((byte = getchar()) != EOF && byte != '\n') simcli_add_byte_(&sim->request_, (unsigned long)byte);
    if (byte == EOF && !sim->request_.length) {
        for (i = 0; i < count; i++) {
            free(buffers[i]->text);
            memset(buffers[i], 0, sizeof *buffers[i]);
        }
        return 0;
    }
    if (!*simcli_asked_(sim, "tick")) simcli_fail_("this is not a request from simcli: ", sim->request_.text);
    sim->tick = strtoll(simcli_asked_(sim, "tick"), NULL, 10);
    sim->dt = simcli_read_number_(simcli_asked_(sim, "dt"));
    simcli_read_pair_(simcli_asked_(sim, "mouse"), sim->mouse);
    simcli_read_pair_(simcli_asked_(sim, "cursor"), sim->cursor);
    sim->wheel = simcli_read_number_(simcli_asked_(sim, "wheel"));
    sim->double_click = *simcli_asked_(sim, "double_click") == 't';
    sim->draw = *simcli_asked_(sim, "draw") == 't';
    return 1;
}

/* Whether a key, such as "D", "Space" or "MouseLeft", is down; and whether it went down in this very tick. */
static inline int simcli_held(simcli *sim, const char *key) { return simcli_lists_(sim, "keys", key); }
static inline int simcli_pressed(simcli *sim, const char *key) { return simcli_lists_(sim, "pressed", key); }

/* 1, -1, or 0 if both or neither are down. */
static inline int simcli_axis(simcli *sim, const char *positive, const char *negative) {
    return simcli_held(sim, positive) - simcli_held(sim, negative);
}

/* What the script's last `value NAME` line set, or 0 before the first. */
static inline double simcli_value(simcli *sim, const char *name) {
    return simcli_read_number_(simcli_member_(sim, simcli_asked_(sim, "values"), name));
}

/* A number among the scene's `options`, which only request 0 has. */
static inline double simcli_option(simcli *sim, const char *name, double otherwise) {
    const char *const at = simcli_member_(sim, simcli_asked_(sim, "options"), name);
    return *at == 't' ? 1 : *at ? simcli_read_number_(at) : otherwise;
}

/* ---- State: fields of entities, in any order ---- */

/* Leaves `"field":` in word_, and returns where in state_ it belongs. A tab, which no string holds, marks each entity. */
static inline size_t simcli_field_(simcli *sim, const char *entity, const char *field) {
    simcli_buffer_ *const state = &sim->state_, *const word = &sim->word_;
    const char *found = state->text + sim->entity_;
    size_t end;
    simcli_clear_(word);
    simcli_add_(word, "\t");
    simcli_add_quoted_(word, entity);
    if (strncmp(found, word->text, word->length) != 0) found = strstr(state->text, word->text);
    if (found) {
        const char *next = strchr(found + 1, '\t');
        end = next ? (size_t)(next - state->text) - 2 : state->length - 1;
    } else {
        if (state->length) simcli_add_(state, ",");
        sim->entity_ = state->length;
        simcli_add_(state, word->text);
        simcli_add_(state, ":{}");
        end = state->length - 1;
    }
    simcli_clear_(word);
    if (found) simcli_add_(word, ",");
    simcli_add_quoted_(word, field);
    simcli_add_(word, ":");
    return end;
}

static inline void simcli_keep_(simcli *sim, size_t at) {
    simcli_insert_(&sim->state_, at, sim->word_.text, sim->word_.length);
    if (at < sim->entity_) sim->entity_ += sim->word_.length;
}

static inline void simcli_number(simcli *sim, const char *entity, const char *field, double value) {
    const size_t at = simcli_field_(sim, entity, field);
    simcli_add_number_(&sim->word_, value);
    simcli_keep_(sim, at);
}

static inline void simcli_numbers(simcli *sim, const char *entity, const char *field, const double *values, int count) {
    const size_t at = simcli_field_(sim, entity, field);
    int i;
    simcli_add_(&sim->word_, "[");
    for (i = 0; i < count; i++) {
        if (i) simcli_add_(&sim->word_, ",");
        simcli_add_number_(&sim->word_, values[i]);
    }
    simcli_add_(&sim->word_, "]");
    simcli_keep_(sim, at);
}

static inline void simcli_integer(simcli *sim, const char *entity, const char *field, long long value) {
    const size_t at = simcli_field_(sim, entity, field);
    char digits[24];
    snprintf(digits, sizeof digits, "%lld", value);
    simcli_add_(&sim->word_, digits);
    simcli_keep_(sim, at);
}

static inline void simcli_flag(simcli *sim, const char *entity, const char *field, int value) {
    const size_t at = simcli_field_(sim, entity, field);
    simcli_add_(&sim->word_, value ? "true" : "false");
    simcli_keep_(sim, at);
}

/* The text is UTF-8. */
static inline void simcli_text(simcli *sim, const char *entity, const char *field, const char *value) {
    const size_t at = simcli_field_(sim, entity, field);
    simcli_add_quoted_(&sim->word_, value);
    simcli_keep_(sim, at);
}

/* ---- Pictures: rows from the top, with no padding ---- */

/* Of each pixel's `stride` bytes, writes the `count` that `order` names. */
static inline void simcli_picture_(simcli *sim, const char *key, const char *name, const char *magic, const char *scale,
                                   const void *pixels, int width, int height, int stride, const int *order, int count) {
    const char *const folder = getenv("SIMCLI_SCRATCH");
    const int flip = !sim->bottom_up == (magic[1] == 'f'); /* PFM starts at the bottom */
    unsigned char *const row = (unsigned char *)malloc((size_t)width * (size_t)count + 1);
    FILE *file;
    int x, y, i, failed;
    simcli_clear_(&sim->word_);
    simcli_add_(&sim->word_, folder ? folder : ".");
    simcli_add_(&sim->word_, "/");
    simcli_add_(&sim->word_, name);
    if (!row) simcli_fail_("out of memory", "");
    if ((file = fopen(sim->word_.text, "wb")) == NULL) simcli_fail_("cannot write ", sim->word_.text);
    fprintf(file, "%s\n%d %d\n%s\n", magic, width, height, scale);
    for (y = 0; y < height; y++) {
        const size_t start = (size_t)(flip ? height - 1 - y : y) * (size_t)width * (size_t)stride;
        const unsigned char *from = (const unsigned char *)pixels + start;
        unsigned char *to = row;
        for (x = 0; x < width; x++, from += stride)
            for (i = 0; i < count; i++) *to++ = from[order[i]];
        fwrite(row, (size_t)count, (size_t)width, file);
    }
    free(row);
    failed = ferror(file);
    if (fclose(file) != 0 || failed) simcli_fail_("cannot write ", sim->word_.text);
    simcli_add_(&sim->files_, ",");
    simcli_add_quoted_(&sim->files_, key);
    simcli_add_(&sim->files_, ":");
    simcli_add_quoted_(&sim->files_, name);
}

static inline int simcli_little_endian_(void) {
    const uint16_t one = 1;
    return *(const unsigned char *)&one;
}

/* Bytes in the order red, green, blue. With 4 `channels`, the last is left out. */
static inline void simcli_color(simcli *sim, const void *pixels, int width, int height, int channels) {
    const int order[] = {0, 1, 2};
    if (channels != 3 && channels != 4) simcli_fail_("simcli_color takes 3 or 4 channels", "");
    simcli_picture_(sim, "color", "color.ppm", "P6", "255", pixels, width, height, channels, order, 3);
}

/* Metres. */
static inline void simcli_depth(simcli *sim, const float *depth, int width, int height) {
    const int order[] = {0, 1, 2, 3};
    const char *const scale = simcli_little_endian_() ? "-1.0" : "1.0";
    simcli_picture_(sim, "depth", "depth.pfm", "Pf", scale, depth, width, height, 4, order, 4);
}

/* Which object each pixel shows; 0 is the background. */
static inline void simcli_ids8(simcli *sim, const uint8_t *ids, int width, int height) {
    const int order[] = {0};
    simcli_picture_(sim, "ids", "ids.pgm", "P5", "255", ids, width, height, 1, order, 1);
}

static inline void simcli_ids16(simcli *sim, const uint16_t *ids, int width, int height) {
    const int order[] = {simcli_little_endian_(), !simcli_little_endian_()};
    simcli_picture_(sim, "ids", "ids.pgm", "P5", "65535", ids, width, height, 2, order, 2);
}

/* Names an id of this tick's picture. */
static inline void simcli_name(simcli *sim, int id, const char *name) {
    char key[24];
    snprintf(key, sizeof key, "%s\"%d\":", sim->names_.length ? "," : "", id);
    simcli_add_(&sim->names_, key);
    simcli_add_quoted_(&sim->names_, name);
}

/* Sends what was gathered since simcli_next. */
static inline void simcli_reply(simcli *sim) {
    const int named = sim->names_.length > 0;
    printf("@simcli {\"state\":{%s}%s%s%s%s}\n", sim->state_.text, sim->files_.text, named ? ",\"names\":{" : "",
           sim->names_.text, named ? "}" : "");
    if (fflush(stdout) != 0) simcli_fail_("cannot send the reply", "");
}

#endif
