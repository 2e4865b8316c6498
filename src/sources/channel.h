/* One thing whose energy can be read, such as a socket or a GPU, and how to read it. */
#ifndef JM_SOURCES_CHANNEL_H
#define JM_SOURCES_CHANNEL_H

#include "base/descriptor.h"
#include "sensor/kind.h"
#include "sensor/model.h"
#include "sensor/range.h"

#include <stdint.h>

/* One register, file or call. The inputs of a readout are added up, each after its own wraps. */
struct jm_input {
    struct jm_descriptor file; /* closed with the channel */
    char *path;                /* freed with the channel */
    void *handle;
    uint64_t selector, last_count;
    double counts_per_unit;    /* per joule or per watt */
    uint64_t range;            /* a counter wraps here; 0 if it does not, or if that is unknown */
    uint64_t step_thousandths; /* of a count, if the hardware moves in coarser steps; or 0 */
};

enum { JM_MAX_INPUTS = 8 };

struct jm_source;

struct jm_channel {
    char name[48]; /* the kind's, with the index, unless the back end gives one */
    enum jm_kind kind;
    int index;
    const struct jm_source *source;
    char device[128];
    char uuid[96];         /* of a GPU that has one, which is the same in every process */
    uint64_t cuda_numbers; /* by the environment; see cuda_numbers.h */
    char inside[48];       /* the channel that contains this one, or "" */
    double gain_error;     /* relative; NaN if the maker states none */
    double limit_watts;    /* the device's own power limit or rating, if it states one; else 0 */
    double unit_joules;    /* of a RAPL counter in the hardware; 0 if unknown */

    struct jm_range range; /* discovery sets it, from the kind, the limit and the device */
    struct jm_model model;
    struct jm_input inputs[JM_MAX_READOUTS][JM_MAX_INPUTS];
    size_t input_counts[JM_MAX_READOUTS];
    /* Reading the readouts before this one may harm the counter. 0 if none does. */
    int harmless_readout;

    char *reason, *remedy;       /* why it cannot be read; NULL if it can */
    enum jm_channel_fault fault; /* of that reason */
    char *caveat;                /* what to know of its figures, or NULL */
    uint32_t flags;              /* that its figures carry */
    bool hidden;                 /* this process is not meant to use the device */
    bool beside_total;           /* shown, but not added to the total */
    bool unverified; /* it may not measure what its kind does, so it never stands for the total */
    /* It is too slow, or its first reading was impossible. It is the total only as a last resort.
     */
    bool distrusted;
    bool selected, in_total;
    double readers; /* about how many processes of this job poll it */
};

static inline uint64_t jm_cuda_bit(uint64_t number)
{
    return number < 64 ? (uint64_t)1 << number : 0;
}

/* Marks a channel unreadable. Only the first reason is kept. */
int jm_channel_refuse(struct jm_channel *channel, const char *remedy, const char *format, ...)
    JM_PRINTF(3);

/* `what` is the file or interface to which access was denied. */
int jm_channel_refuse_denied(struct jm_channel *channel, const char *remedy, const char *what);
int jm_channel_refuse_asleep(struct jm_channel *channel);

/*
 * These add a readout and return its number. Power is a mean over its period, or so it is guessed.
 */
int jm_channel_add_counter(struct jm_channel *channel, double period, double step_joules);
int jm_channel_add_power(struct jm_channel *channel, double period, double step_watts);

void jm_channel_close(struct jm_channel *channel);

/* Takes the input, also on failure. */
int jm_channel_add_input(struct jm_channel *channel, int readout, struct jm_input input);

/* Adds a file that holds one number, or refuses the channel with the cause. */
int jm_channel_add_file(struct jm_channel *channel, int readout, const char *directory,
                        const char *name, struct jm_input input, const char *remedy_if_denied);

/* A read operation for such files. */
int jm_input_read_file(struct jm_input *input, uint64_t *count);

#endif
