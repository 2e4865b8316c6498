/* Receives a measurement's time series as they arise, which a result has no room for. */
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

/* Where a channel's curves are kept, with times since the tap's `from`. */
struct jm_tap_memory {
    struct jm_history *history; /* may be NULL */
    uint32_t channel;
    size_t channels; /* that share the room */
    double until;
    struct jm_update counted; /* a counter's last update */
    double step;              /* from the one before */
    bool has_counted;
};

/*
 * Connects one channel's fit to a recorder and a history. It must stay where it is while the fit
 * lives.
 */
struct jm_tap {
    struct jm_recorder *recorder; /* may be NULL */
    const char *channel;
    const struct jm_model *model;
    double origin; /* of the recorder's times */
    double from;   /* power before this is left out */
    struct jm_tap_memory memory;
};

struct jm_fit_sink jm_tap_sink(struct jm_tap *tap);
void jm_tap_reading(const struct jm_tap *tap, int readout, struct jm_poll poll);

#endif
