/*
 * A process under `joulemark run` keeps the lanes of its global profile in a segment, where `run`
 * drains them as if they were its own (import.h). So the process needs no thread and no sensor, has
 * nothing to send at its exit, and loses nothing when it is killed.
 */
#ifndef JM_PROFILE_EXPORT_H
#define JM_PROFILE_EXPORT_H

#include "profile/inbox.h"
#include "profile/kernel_log.h"
#include "profile/lane.h"

/* `run` reads a segment once for its own report, and once more in case the process asks for its. */
enum jm_export_reader { JM_READER_OF_RUN = 1, JM_READER_OF_ANSWERS = 2 };

enum jm_cuda_use { JM_CUDA_NOT_KNOWN, JM_CUDA_UNUSED, JM_CUDA_USED };

/* A place for a lane. It goes to a new thread once every reader has finished with the last. */
struct jm_exported_lane {
    struct jm_lane lane;
    struct jm_thread_state thread;
    _Atomic uint32_t serial;   /* counts its threads; stored once the lane is complete */
    _Atomic uint32_t finished; /* the readers that no longer need it */
    _Atomic(struct jm_exported_lane *) next;
    struct jm_exported_lane *next_retired;
};

/* The root of the segment. Each count is stored after the items that it counts. */
struct jm_export_root {
    int32_t pid;
    _Atomic uint64_t began_at; /* in ticks: of the process, or of its last reset */
    _Atomic uint32_t resets;   /* twice their number, and odd during one */
    _Atomic uint64_t exited_at;
    _Atomic(struct jm_exported_lane *) lanes;
    _Atomic(struct jm_call_log *) calls;
    _Atomic(struct jm_kernel_log *) kernels;

    _Atomic uint32_t gauge_count;
    struct {
        const char *name, *unit;
    } gauges[JM_MAX_GAUGES];
    _Atomic uint32_t unit_count;
    const char *units[JM_MAX_UNITS];

    /* None unless the process has looked for the channels itself. */
    _Atomic uint32_t channel_count;
    jm_channel_set selected;
    uint32_t has_other_channels; /* its total has some that `run` does not sample */
    char channels[JM_MAX_CHANNELS][48];

    _Atomic uint32_t cuda;         /* enum jm_cuda_use */
    _Atomic uint32_t is_withdrawn; /* it hands over a result in place of all this */
    _Atomic uint32_t readers;      /* those that are still reading */
    _Atomic uint32_t is_imported;
    _Atomic uint64_t asked_at,
        answered_at; /* the tick of its last question, and of the one answered */
};

/* The paths' lock guards it. All zero is one that is not open. */
struct jm_export {
    struct jm_inbox *inbox;
    struct jm_export_root *root; /* NULL unless it has a segment */
    struct jm_segment segment;
    struct jm_pool pool;
    char *path;
    struct jm_exported_lane *last, *first_retired, *last_retired;
    size_t retired;
    bool may_ask;
    atomic_bool owes;
};

/* When the library is loaded, so that the host's own fork handlers may mark regions. */
void jm_export_prepare_for_forks(void);

/* Differs between builds whose segments differ. */
uint64_t jm_export_layout(void);

/*
 * A process has one at most, and opens it with the process's lock held. Without a segment it owes
 * `run` a result instead.
 */
void jm_export_open(struct jm_export *export, struct jm_inbox *inbox, bool may_ask,
                    const struct jm_machine *machine, size_t most_calls);

/* Whether `run` is to take this process's regions from the segment. */
static inline bool jm_export_is_live(const struct jm_export *export)
{
    return export->root && !export->root->is_withdrawn;
}

static inline bool jm_export_may_ask(const struct jm_export *export)
{
    return jm_export_is_live(export) && export->may_ask;
}

/* Memory for a lane, NULL without any; and, once that is initialised, its start. */
struct jm_lane *jm_export_take_lane(struct jm_export *export);
void jm_export_publish_lane(struct jm_lane *lane);

/* Takes back a lane whose thread has exited. */
void jm_export_retire_lane(struct jm_export *export, struct jm_lane *lane);

/*
 * The fit of `run` cannot forget, so after a reset it gives the process new paths. That is
 * affordable a few times. A process that resets more often withdraws instead.
 */
enum { JM_MOST_SHARED_RESETS = 8 };

static inline bool jm_export_can_reset(const struct jm_export *export)
{
    return jm_export_is_live(export) && export->root->resets / 2 < JM_MOST_SHARED_RESETS;
}

/* Before the lanes are cleared, and after. */
void jm_export_begin_reset(struct jm_export *export);
void jm_export_end_reset(struct jm_export *export);

/* Shows the readers the gauges, the units and the log of calls that are new. */
void jm_export_hooks(struct jm_export *export, const struct jm_hooks *hooks);

/* Has the process charged for the machine's selected channels alone. The first call counts. */
void jm_export_machine(struct jm_export *export, const struct jm_machine *machine);

/*
 * The rest need no lock.
 *
 * A process owes a result if it has regions that its segment cannot show. `run` warns if that never
 * comes.
 */
void jm_export_set_owed(struct jm_export *export, bool owes);
void jm_export_withdraw(struct jm_export *export);

void jm_export_note_exit(struct jm_export *export);

/* Has `run` fill an empty result with this process's regions up to now. One thread at a time. */
int jm_export_ask(struct jm_export *export, struct jm_result *result);

/* Where the answer to a segment's question is put. For free(). */
char *jm_export_answer_path(const char *segment_path);

#endif
