/* The channels of this machine, and which of them make the total. */
#ifndef JM_SOURCES_MACHINE_H
#define JM_SOURCES_MACHINE_H

#include "base/array.h"
#include "sources/source.h"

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
    unsigned neighbours;        /* the ranks on this node, this one included; 0 if unknown */
    pid_t process;              /* whose CPU time that counts; 0 for this one's */
    struct jm_text *record;     /* receives what discovery reads; may be NULL */
    bool may_start_cuda;        /* only in a process of our own */
};

struct jm_absence {
    const struct jm_source *source;
    char *reason;
    const char *remedy;
};

struct jm_machine {
    struct jm_machine_options options;
    char *root; /* without a final slash, so "" is the real one */
    bool switched_off;
    double watts_per_core; /* 0 without an estimate */
    JM_ARRAY(struct jm_channel) channels;
    JM_ARRAY(struct jm_absence) absences;
    void *nvml;
};

struct jm_machine_options jm_machine_options_from_environment(void);

/* A machine without sensors is no failure. Close it also when this fails. */
int jm_machine_open(struct jm_machine *machine, const struct jm_machine_options *options);
void jm_machine_close(struct jm_machine *machine);

/* The selected channels that can be read. */
jm_channel_set jm_machine_readable(const struct jm_machine *machine);

/* Why no channel makes a total, and what to do about it. */
void jm_machine_explain_absence(const struct jm_machine *machine, struct jm_text *reason,
                                struct jm_text *remedy);

/* selection.c */

const char *jm_kind_name(enum jm_kind kind);

/* The kinds that a list such as "cpu,gpu:1" may need, or -EINVAL for a name that cannot exist. */
int jm_selection_kinds(const char *list);

/* Whether the list names this very channel, or its kind. */
bool jm_selection_names(const char *list, const struct jm_channel *channel);

/* Sets `selected` and `in_total`. */
void jm_machine_select(struct jm_machine *machine, const char *list);

/*
 * The selected channels in a sum such as "cpu+gpu:1", readable or not, leaving out any that
 * another contains. Fails with -ENODEV if a term has none.
 */
int jm_machine_resolve(const struct jm_machine *machine, const char *sum, jm_channel_set *set);

/* The set, and every channel inside one of its own. */
jm_channel_set jm_machine_with_parts(const struct jm_machine *machine, jm_channel_set set);

#endif
