/* A small seeded generator (SplitMix64), which leaves the host's rand() alone. */
#ifndef JM_BASE_RANDOM_H
#define JM_BASE_RANDOM_H

#include <stdint.h>

/* Uniform in [0, 1). Any value is a good first state. */
static inline double jm_random(uint64_t *state)
{
    uint64_t bits = *state += 0x9E3779B97F4A7C15U;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9U;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBU;
    return (double)((bits ^ bits >> 31) >> 11) * 0x1p-53;
}

#endif
