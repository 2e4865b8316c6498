/*
 * A recorder receives a measurement's time series in full, as they arise. A result's history has
 * room only for thinned ones.
 */
#ifndef JM_ATTRIBUTE_RECORDER_H
#define JM_ATTRIBUTE_RECORDER_H

#include "estimate/fit.h"
#include "result/history.h"

/* Times are in seconds since the measurement began. Calls are never concurrent. */
struct jm_recorder {
    void (*reading)(struct jm_recorder *recorder, const char *channel,
                    const struct jm_filter *readout, const struct jm_poll *poll);
    void (*update)(struct jm_recorder *recorder, const char *channel,
                   const struct jm_filter *readout, const struct jm_update *update);
    void (*piece)(struct jm_recorder *recorder, const char *channel, const struct jm_piece *piece);
};

/* The history that gets a channel's curves, with times since the writer's `from`. */
struct jm_history_target {
    struct jm_history *history; /* may be NULL */
    uint32_t channel;
    size_t channels; /* that share the room */
    double until;
    struct jm_update counted; /* a counter's last update */
    double step;              /* from the one before */
    bool has_counted;
};

/*
 * Writes one channel's time series to a recorder, a history, or both. It must stay where it is
 * while a fit has its sink.
 */
struct jm_series_writer {
    struct jm_recorder *recorder; /* may be NULL */
    const char *channel;
    const struct jm_model *model;
    double origin; /* of the recorder's times */
    double from;   /* power before this is left out */
    struct jm_history_target target;
    uint32_t flags; /* that the channel's figures carry */
};

struct jm_fit_sink jm_series_writer_sink(struct jm_series_writer *writer);
void jm_series_writer_reading(const struct jm_series_writer *writer, int readout,
                              struct jm_poll poll);

#endif
