/* One channel's part of a measurement: its polls, and what they show that the estimator cannot
 * know. */
#ifndef JM_SESSION_POLL_READER_H
#define JM_SESSION_POLL_READER_H

#include "attribute/attribution.h"
#include "sampler/feed.h"

struct jm_poll_reader {
    struct jm_feed *feed;
    uint64_t cursor;
    struct jm_feed_state at_begin, at_end;
};

/* Passes on the polls up to the watermark, and settles what ends before `limit`. */
void jm_poll_reader_advance(struct jm_poll_reader *reader, struct jm_attribution *attribution,
                            size_t channel, double limit);

/* A fast counter that was read at both ends gives the whole span's energy without any fit. */
bool jm_poll_reader_count(const struct jm_poll_reader *reader, const struct jm_timeline *timeline,
                          struct jm_quantity *counted);

/* Explains what went wrong with the result's channel at `index`, if anything did before `until`. */
int jm_poll_reader_diagnose(const struct jm_poll_reader *reader, double until,
                            struct jm_result *result, size_t index, struct jm_trouble *trouble);

#endif
