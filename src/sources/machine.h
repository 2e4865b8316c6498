/* The list of this machine's channels. Back ends add to it; discovery.h fills it. */
#ifndef JM_SOURCES_MACHINE_H
#define JM_SOURCES_MACHINE_H

#include "base/array.h"
#include "sources/channel.h"
#include "sources/program_clock.h"
#include "stats/quantity.h"

#include <string.h>
#include <sys/types.h>

enum { JM_MAX_CHANNELS = 64 };

/* One bit for each channel, by its place in the machine. */
typedef uint64_t jm_channel_set;

#define JM_CHANNEL_BIT(index) ((jm_channel_set)1 << (index))
#define JM_ALL_CHANNELS UINT64_MAX

#define JM_FOR_EACH_CHANNEL(channel, set)                                                          \
    for (jm_channel_set rest_ = (set), channel;                                                    \
         rest_ && ((channel) = (jm_channel_set)__builtin_ctzll(rest_), true); rest_ &= rest_ - 1)

/* Strings may be NULL for their defaults, and are borrowed for jm_machine_open() only. */
struct jm_machine_options {
    const char *sysroot;
    const char *channels;
    const char *visible_devices, *device_order; /* CUDA's */
    const char *rocm_devices, *hip_devices;
    const char *watts_per_core; /* asks for the estimate channel */
    const char *estimate;       /* "1" does too, at published watts */
    unsigned neighbours;        /* the ranks on this node, this one included; 0 if unknown */
    uint64_t job;               /* the same for ranks that are to share a sampler; else 0 */
    pid_t process;              /* whose CPU time that counts; 0 for this one's */
    struct jm_text *record;     /* receives what discovery reads; may be NULL */
    bool may_start_cuda;        /* only in a process of our own */
};

static inline bool jm_is_switched_on(const char *setting)
{
    return setting && *setting && strcmp(setting, "0") != 0;
}

static inline bool jm_asks_for_estimate(const struct jm_machine_options *options)
{
    return jm_is_switched_on(options->estimate) ||
           (options->watts_per_core && *options->watts_per_core);
}

/* Ends the advice where nothing can be measured. */
#define JM_ESTIMATE_OFFER                                                                          \
    "For a rough figure from CPU time, give --estimate or set JOULEMARK_ESTIMATE=1."

/* Why a back end found no channel. */
struct jm_absence {
    const struct jm_source *source;
    unsigned kinds; /* that it might have found */
    char *reason;
    const char *remedy;
};

struct jm_machine {
    struct jm_machine_options options;
    char *root; /* without a final slash, so "" is the real one */
    bool switched_off;
    bool cuda_order_is_unknown, may_start_cuda;
    unsigned kinds;   /* that were looked for */
    char hiding[160]; /* the variables that choose the visible GPUs, with their values; or "" */
    struct jm_quantity estimated_watts; /* of a busy thread; 0 without an estimate */
    struct jm_program_clock program_clock;
    JM_ARRAY(struct jm_channel) channels;
    size_t dropped_channels; /* beside the total, for which there was no room */
    JM_ARRAY(struct jm_absence) absences;
    void *nvml;
};

/* The selected channels that can be read. */
jm_channel_set jm_machine_readable(const struct jm_machine *machine);

/* Whether the total has no processor in it, although one was looked for. */
bool jm_machine_lacks_processor(const struct jm_machine *machine);

/* Why no channel makes a total, and what to do about it. */
void jm_machine_explain_absence(const struct jm_machine *machine, struct jm_text *reason,
                                struct jm_text *remedy);

/* For back ends. The channel is valid until the next one is added. NULL without memory. */
struct jm_channel *jm_machine_add(struct jm_machine *machine, const struct jm_source *source,
                                  enum jm_kind kind, int index);
struct jm_channel *jm_machine_find(const struct jm_machine *machine, enum jm_kind kind, int index);

/* Adds "hwmon:<owner>-<label>", which is shown but never added to anything. */
struct jm_channel *jm_machine_add_other(struct jm_machine *machine, const struct jm_source *source,
                                        const char *owner, const char *label);

/* The first number that no channel of this kind has.  */
int jm_machine_next_index(const struct jm_machine *machine, enum jm_kind kind);

bool jm_machine_has(const struct jm_machine *machine, enum jm_kind kind, bool readable);

/* Says that a channel, if there is such a one, lies inside another. */
void jm_machine_enclose(struct jm_machine *machine, enum jm_kind kind, int index,
                        const char *inside);

/* Removes the channels of a kind. */
void jm_machine_drop(struct jm_machine *machine, enum jm_kind kind);

#endif
