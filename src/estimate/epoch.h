/*
 * An epoch is the updates that are fitted together: up to a few thousand. Each update is a row of
 * the linear model. An epoch also borrows a margin of rows on each side, so that power near its
 * ends is seen whole.
 */
#ifndef JM_ESTIMATE_EPOCH_H
#define JM_ESTIMATE_EPOCH_H

#include "estimate/ledger.h"
#include "estimate/options.h"
#include "sensor/response.h"
#include "timeline/timeline.h"

/* The polls that are not settled yet. */
struct jm_readings {
    struct jm_fit_options options;
    jm_plateaus plateaus[JM_MAX_READOUTS];
    bool after_break; /* the time before the first plateau is unknown, and not merely unread */
};

struct jm_epoch {
    struct jm_ledger *ledger;
    const struct jm_timeline *timeline;
    const struct jm_fit_options *options;
    const struct jm_fit_sink *sink;

    /*
     * In order of time. Readout 0 is the primary one, and readout 1 is part-time power beside a
     * counter.
     */
    JM_ARRAY(struct jm_observation) rows;
    size_t first_new, end_new; /* the rows outside these are the margins */
    struct jm_filter filters[2];
    double phase_sigma[2];
    bool has_second;
    double spacing; /* between the updates that were seen */

    double from, until; /* the time that it charges */
    double needed_from; /* for the ledger, once this epoch is settled */
    bool quiet;         /* no interval begins or ends near it, so it needs no fit */
};

enum jm_gathered { JM_NO_EPOCH, JM_FULL_EPOCH, JM_LAST_EPOCH };

/*
 * Chooses the rows after the ledger's position and before `limit`. With `finish` it does not wait
 * for more. Returns an enum jm_gathered, or -ENOMEM. Free the rows in any case.
 */
int jm_epoch_gather(struct jm_epoch *epoch, const struct jm_readings *readings, double limit,
                    bool finish);

/* The mesh reaches this many updates further back than the first row. */
static inline size_t jm_epoch_lead(const struct jm_filter *filter)
{
    return filter->counter ? 2 : 2 + (size_t)(filter->average > 11 ? filter->average : 11);
}

#endif
