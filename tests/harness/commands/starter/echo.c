/* Replies with what it was asked, through every function of the header. */
#include <math.h>

#include "simcli.h"

int main(int count, char **words) {
    static simcli sim;
    static const uint8_t rgba[] = {1, 2, 3, 0, 4, 5, 6, 0, 7, 8, 9, 0, 10, 11, 12, 0}, small[] = {0, 10, 200, 3};
    static const uint16_t large[] = {0, 258, 65535, 10};
    const float depth[] = {0.1f, 2.0f, 3.0f, INFINITY};
    const double odd[] = {NAN, INFINITY, -INFINITY};
    int i;
    setlocale(LC_ALL, "");
    while (simcli_next(&sim)) {
        simcli_integer(&sim, "asked", "tick", sim.tick);
        for (i = 1; i < count; i++) { /* the entities take turns */
            simcli_number(&sim, "values", words[i], simcli_value(&sim, words[i]));
            simcli_flag(&sim, "held", words[i], simcli_held(&sim, words[i]));
            simcli_flag(&sim, "pressed", words[i], simcli_pressed(&sim, words[i]));
            simcli_text(&sim, "text", words[i], words[i]);
        }
        simcli_number(&sim, "asked", "dt", sim.dt);
        simcli_numbers(&sim, "asked", "mouse", sim.mouse, 2);
        simcli_numbers(&sim, "asked", "cursor", sim.cursor, 2);
        simcli_number(&sim, "asked", "wheel", sim.wheel);
        simcli_flag(&sim, "asked", "double_click", sim.double_click);
        simcli_integer(&sim, "own", "axis", simcli_axis(&sim, "D", "A"));
        simcli_number(&sim, "own", "level", simcli_option(&sim, "level", -1));
        simcli_numbers(&sim, "own", "odd", odd, 3);
        if (sim.draw) {
            sim.bottom_up = simcli_held(&sim, "Up");
            simcli_color(&sim, rgba, 2, 2, sim.bottom_up ? 3 : 4);
            simcli_depth(&sim, depth, 2, 2);
            if (sim.bottom_up) simcli_ids8(&sim, small, 2, 2);
            else simcli_ids16(&sim, large, 2, 2);
            simcli_name(&sim, 10, "a \"b\"");
            simcli_name(&sim, 258, "c");
        }
        simcli_reply(&sim);
    }
    return 0;
}
