/* Something over time, in bounded memory. As it fills, neighbours merge and keep their extremes. */
#ifndef JM_RESULT_CURVE_H
#define JM_RESULT_CURVE_H

#include "base/array.h"

#include <stdbool.h>
#include <stdint.h>

enum jm_curve_kind {
    JM_CURVE_POWER,    /* reconstructed */
    JM_CURVE_COUNTER,  /* watts between the updates of an energy counter */
    JM_CURVE_READINGS, /* of power, as the sensor gave them */
    JM_CURVE_AVERAGES, /* likewise, where it averages over several updates */
    JM_CURVE_REGION,
    JM_CURVE_KINDS
};

/* As saved results call them. */
extern const char *const jm_curve_kind_names[JM_CURVE_KINDS];

/* Times are seconds since the result began. */
struct jm_span {
    double begin, end;
    float weight; /* of the mean. For a region it is all there is: the thread time inside */
    float mean, least, most;
    float uncertainty; /* NaN if unknown */
    uint32_t reserved; /* so that no padding crosses the wire */
};

struct jm_curve {
    enum jm_curve_kind kind;
    uint32_t subject; /* a channel or a region */
    double grain;     /* spans shorter than this are merged; 0 until it first fills */
    JM_ARRAY(struct jm_span) spans;
};

/* Whether a span would be merged into the last. */
bool jm_curve_absorbs(const struct jm_curve *curve, double begin, double end);
/* Spans come roughly in order of time. `most` is at least 16. */
int jm_curve_add(struct jm_curve *curve, struct jm_span span, size_t most);
void jm_curve_sort(struct jm_curve *curve);

#endif
