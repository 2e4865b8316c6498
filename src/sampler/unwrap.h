/* Turns a counter that wraps, restarts and now and then returns rubbish into a running total. */
#ifndef JM_SAMPLER_UNWRAP_H
#define JM_SAMPLER_UNWRAP_H

#include "sources/source.h"

struct jm_unwrap {
    bool started, has_suspect;
    uint64_t last, suspect;
    uint64_t total;             /* counts since the start, without the breaks */
    double read_at, changed_at; /* of `last` */
    double most_watts;
};

enum jm_step {
    JM_STEP_COUNTED,
    JM_STEP_IMPLAUSIBLE,     /* ignore this reading; the next one decides */
    JM_STEP_RESTARTED,       /* the energy since the previous reading is lost */
    JM_STEP_MAY_HAVE_WRAPPED /* counted, but after so long that whole wraps may be missing */
};

enum jm_step jm_unwrap_step(struct jm_unwrap *unwrap, const struct jm_input *input, uint64_t count,
                            double now);

#endif
