/* The model on plain arrays of doubles, for the host programs and the FMU. Firmware needs none of
   this. The values are in the order of the structs' fields. */

#include <math.h>

#include "$name.h"

enum { INPUTS = $inputs, OUTPUTS = $outputs };

typedef $state flat_state;

static inline void flat_reset(flat_state *state)
{
$reset
}

static inline void flat_step(flat_state *state, const double *in, double *out)
{
    ${name}_input input;
    ${name}_output output;
$step
}
