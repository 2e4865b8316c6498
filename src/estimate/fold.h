/* The updates among some calls, as a linear function of the power in each bin of the call. */
#ifndef JM_ESTIMATE_FOLD_H
#define JM_ESTIMATE_FOLD_H

#include "estimate/response.h"
#include "estimate/waveform.h"

/* The columns that follow the bins. */
enum {
    JM_FOLD_PAUSE,
    JM_FOLD_OTHER,
    JM_FOLD_OUTSIDE,
    JM_FOLD_DELAY,
    JM_FOLD_STRETCH,
    JM_FOLD_EXTRAS
};

struct jm_fold {
    size_t bins, columns;
    struct jm_filter filter; /* the model's, with the measured period */
    JM_ARRAY(struct jm_observation) rows;
    JM_ARRAY(struct jm_pulse) pulses;
};

/* Free it also when this fails. */
int jm_fold_lay_out(struct jm_fold *fold, const struct jm_waveform *planned,
                    struct jm_calls_to_fold calls, const jm_runs *runs,
                    const struct jm_filter *model);

/* Fills one column of rows after another. Those of the corrections are zero. */
void jm_fold_design(const struct jm_fold *fold, const struct jm_filter *filter, double *design);

void jm_fold_free(struct jm_fold *fold);

#endif
