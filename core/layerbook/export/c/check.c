/* Replays test_vectors.csv, which holds the trained model's own answers. */

#include <stdio.h>

#include "flat.h"

static const double TOLERANCES[OUTPUTS] = $tolerances;

int main(void)
{
    static flat_state state;
    static double values[INPUTS + OUTPUTS], out[OUTPUTS];
    double worst = 0.0;
    int run, last_run = 0, checked = 0, wrong = 0;

    if (scanf("%*[^\n]") == EOF) return 2;
    for (int line = 2; scanf("%d", &run) == 1; ++line) {
        for (int i = 0; i < INPUTS + OUTPUTS; ++i)
            if (scanf(",%lf", &values[i]) != 1) {
                fprintf(stderr, "Line %d is cut short.\n", line);
                return 2;
            }
        if (run != last_run) flat_reset(&state);
        last_run = run;
        flat_step(&state, values, out);
        for (int i = 0; i < OUTPUTS; ++i) {
            const double expected = values[INPUTS + i], share = fabs(out[i] - expected) / TOLERANCES[i];
            if (isnan(expected)) continue;
            ++checked;
            worst = fmax(worst, share);
            if (!(share <= 1.0) && ++wrong <= 10)
                printf("Line %d, output %d: %.9g, but expected %.9g.\n", line, i + 1, out[i], expected);
        }
    }
    printf("%s: %d of %d values differ. The largest error is %.2g of its tolerance.\n",
           wrong || !checked ? "FAILED" : "OK", wrong, checked, worst);
    return wrong || !checked;
}
