/*
 * The energy of GPU kernels, and of the regions that launched them. Like an attribution it is pure
 * arithmetic, and its owner does the locking. docs/estimator.md has the equations.
 *
 * Each device has a timeline and a fit of its own, so kernels that are reported late hold up no
 * other channel. A device's polls are held until the watermark has passed them.
 *
 * An origin is where a kernel was launched: a node of the owner's tree of regions. Origin 0 is the
 * root, outside every region.
 */
#ifndef JM_ATTRIBUTE_KERNELS_H
#define JM_ATTRIBUTE_KERNELS_H

#include "result/result.h"
#include "sensor/updates.h"

struct jm_kernels;

/* One execution of a kernel, a copy or a graph node. */
struct jm_kernel_call {
    double begin, end;
    uint32_t name, device, origin; /* as the functions below number them */
    uint32_t stream;               /* any number. Calls may overlap, on one stream too */
};

/* `begin` is that of the measured span. What ran before it is left out. */
int jm_kernels_new(struct jm_kernels **kernels, double begin);
void jm_kernels_free(struct jm_kernels *kernels);

struct jm_kernel_device {
    const char *channel;          /* its name in the result; without a model, any label */
    const struct jm_model *model; /* NULL if no channel measures it: its kernels get only times */
    const char *reason;           /* for that, as a clause for a warning; may be NULL */
    double polled_from;           /* if its polls start well after the span's begin; else 0 */
};

/* These copy what they are given, and return the new thing's number or a negative error. */
int jm_kernels_add_device(struct jm_kernels *kernels, const struct jm_kernel_device *device);
int jm_kernels_add_origin(struct jm_kernels *kernels, uint32_t parent); /* the first is 1 */
/* The same text, which may be mangled, gives the same number. */
int jm_kernels_name(struct jm_kernels *kernels, const char *text);

/* In any order. What lies before the watermark keeps its time, and flags the energies. */
int jm_kernels_add(struct jm_kernels *kernels, struct jm_kernel_call call);

/* Counts calls that were lost, which flags the result. */
void jm_kernels_drop(struct jm_kernels *kernels, uint64_t count);

/* A device's polls come in order of time, and may be ahead of the watermark. */
int jm_kernels_poll(struct jm_kernels *kernels, uint32_t device, int readout,
                    const struct jm_poll *poll);

/* See jm_fit_fall_back(). */
void jm_kernels_fall_back(struct jm_kernels *kernels, uint32_t device, int readout);

/*
 * Promises that no more calls will begin before `watermark`, which may be infinite, and that the
 * polls up to there have been given. The span will not end before `limit`. Memory stays flat if
 * this is called every few seconds of the span.
 */
int jm_kernels_advance(struct jm_kernels *kernels, double watermark, double limit);

struct jm_kernels_question {
    double until;
    /* For each origin, its region in the result, or JM_TOP_LEVEL for none. May be NULL. */
    const uint32_t *regions;
    size_t origins;
    /* For each origin, whether it also launched work that was not traced. May be NULL. */
    const bool *is_untraced;
};

/*
 * Adds the rows of kernels, their kinds and their groups to a result that already has its channels'
 * energies, and replaces its regions' energies on the devices' channels. More may be added after.
 */
int jm_kernels_conclude(struct jm_kernels *kernels, const struct jm_kernels_question *question,
                        struct jm_result *result);

#endif
