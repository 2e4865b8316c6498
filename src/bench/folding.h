/* Keeps a measurement's readings and calls, and folds them into a waveform. */
#ifndef JM_BENCH_FOLDING_H
#define JM_BENCH_FOLDING_H

#include "attribute/recorder.h"
#include "estimate/waveform.h"

#include <pthread.h>

/* Its times are those that its recorder is given. */
struct jm_folding {
    struct jm_recorder recorder;
    struct jm_recorder *next; /* also gets everything; may be NULL */
    pthread_mutex_t lock;     /* for the readouts, which the sampler's thread writes */
    JM_ARRAY(struct jm_kept_readout {
        char channel[64];
        const struct jm_filter *source;
        struct jm_filter filter;
        jm_plateaus plateaus;
    })
    readouts;
    jm_intervals calls;
    bool failed;
};

void jm_folding_init(struct jm_folding *folding, struct jm_recorder *next);
void jm_folding_free(struct jm_folding *folding);

/* In order of time. `path` tells the kinds of call apart, from 1 on. */
int jm_folding_add_call(struct jm_folding *folding, double begin, double end, uint32_t path);

/*
 * Sums the waveforms of these channels, for the calls of `path`. The sum is scaled to `watts`,
 * the calls' mean power, where that is known well: a counter may give the level, while the
 * shape comes from power readings that cover only a part of the time.
 */
int jm_folding_solve(struct jm_folding *folding, uint32_t path, const char *const *channels,
                     size_t count, struct jm_quantity watts, struct jm_waveform *waveform);

/* Whether nearly every bin is known to within this fraction of the mean power. */
bool jm_waveform_has_converged(const struct jm_waveform *waveform, double fraction);

#endif
