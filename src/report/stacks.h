/*
 * A result as a tree of stacks whose own figures add up to the whole, for flame graphs and their
 * viewers. It is made from the frames, or else from the functions, the regions, the processes or
 * the commands of a benchmark: the first that the result has.
 */
#ifndef JM_REPORT_STACKS_H
#define JM_REPORT_STACKS_H

#include "result/result.h"

/* What a frame stands for. Its strings are borrowed from the result. */
struct jm_stack_label {
    const char *name, *module, *file; /* the last two may be NULL */
    uint32_t line;
};

struct jm_stacks {
    JM_ARRAY(struct jm_stack_label) labels; /* for functions, in their order */
    /* A frame's function is a label. Its figures are finite, and 0 or more. */
    JM_ARRAY(struct jm_result_frame) frames;
    bool has_energy, is_estimated;
    bool is_cpu_time; /* and so leaves out the time in which nothing ran */
};

/* Free them also on failure. A comparison is refused. */
int jm_stacks_make(struct jm_stacks *stacks, const struct jm_result *result);
void jm_stacks_free(struct jm_stacks *stacks);

/* Turns figures into whole numbers of some unit, and carries each remainder on to the next. */
struct jm_rounding {
    double unit, carried;
};
uint64_t jm_rounding_next(struct jm_rounding *rounding, double value);

#endif
