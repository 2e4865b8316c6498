/*
 * A poll reader is one channel's part of a measurement. It passes the polls from the channel's feed
 * to the attribution, and reports the faults that the fit cannot see, such as a stuck counter.
 */
#ifndef JM_SESSION_POLL_READER_H
#define JM_SESSION_POLL_READER_H

#include "attribute/attribution.h"
#include "sampler/feed.h"

struct jm_poll_reader {
    struct jm_feed *feed;
    uint64_t cursor;
    struct jm_feed_state at_begin, at_end;
    double counted_until; /* what was settled before this came from the first readout */
};

/* Passes on the polls up to the watermark, and settles what ends before `limit`. */
void jm_poll_reader_advance(struct jm_poll_reader *reader, struct jm_attribution *attribution,
                            size_t channel, double limit);

/* A counter that was read near both ends can give the whole span's energy without any fit. */
bool jm_poll_reader_count(const struct jm_poll_reader *reader, const struct jm_timeline *timeline,
                          struct jm_quantity *counted);

/* Explains what went wrong with the result's channel at `index`, if anything did before `until`. */
int jm_poll_reader_diagnose(const struct jm_poll_reader *reader, double until,
                            struct jm_result *result, size_t index, struct jm_diagnosis *diagnosis);

#endif
