/*
 * A tally finds the energy of items, such as stacks or commands, from when they ran.
 *
 * Each item has a key, such as the function at the top of its stack. The keys that take most time
 * get a path in the fit, and so a power of their own. All the others share one path, which bounds
 * the fit's size. An item gets a part of its path's energy, by time, and the ± of any sum of items
 * allows for that. docs/estimator.md has the equations.
 */
#ifndef CLI_PROFILE_TALLY_H
#define CLI_PROFILE_TALLY_H

#include "session/measurement.h"

/* The path that the rare keys share is number 0. */
enum { CLI_TALLY_PATHS = 96, CLI_ANY_SOCKET = -1 };

/* An item ran on a lane. The spans of one lane come in order of time. */
struct cli_span {
    double begin, end;
    double fraction; /* 0 marks a sample at `begin`, which tells how quickly the keys alternate */
    uint32_t item, lane;
    int socket;
};

/*
 * Time is weighed in two ways, since a device's power lies between being the same however many
 * lanes are busy, and being in proportion to them.
 */
struct cli_weight {
    double seconds;
    double divided; /* each moment is divided among the lanes that were busy */
};

/* The CPUs that a channel is charged for: those of a socket, or all. */
struct cli_domain {
    int socket;
    jm_channel_set channels;
    JM_ARRAY(struct cli_weight) of_items; /* for each item: in path 0, and in its key's own */
    struct cli_weight of_paths[CLI_TALLY_PATHS];
    /* The covariance of the samples' errors in the paths' counts. See note_sample(). */
    double mixing[CLI_TALLY_PATHS][CLI_TALLY_PATHS];
};

struct cli_tally_key {
    double seconds;
    uint32_t path;
};

struct cli_tally_lane {
    uint32_t sampled[2], samples; /* the paths of the last two, and how many there have been */
    size_t interval;              /* its latest in `intervals`, if that is there still */
    /* Short spans that go to the fit together: their extent, and each path's seconds in it. */
    struct cli_span batch;
    double batched[CLI_TALLY_PATHS];
};

struct cli_tally_item {
    uint32_t key;
    double seconds;
};

/* All zero at first. Only shares.h looks inside. */
struct cli_tally {
    struct jm_session *session;
    struct jm_measurement *measurement; /* NULL without a sensor */
    JM_ARRAY(struct cli_tally_item) items;
    JM_ARRAY(struct cli_tally_key) keys;
    JM_ARRAY(struct cli_tally_lane) lanes;
    JM_ARRAY(struct cli_domain) domains; /* the first has every CPU */
    JM_ARRAY(struct cli_span) pending;
    jm_intervals intervals;
    uint32_t paths;
    double begin, position; /* the fit has the spans up to the latter */
    double seconds;         /* of all the spans */
};

/* For `holdback`, see struct jm_measurement_options. Close it also on failure. */
int cli_tally_open(struct cli_tally *tally, struct jm_session *session, double begin,
                   double holdback);
void cli_tally_close(struct cli_tally *tally);

/* Items are numbered from 0 as they are added. Keys are small numbers too. */
int cli_tally_add_item(struct cli_tally *tally, uint32_t key);
int cli_tally_add(struct cli_tally *tally, struct cli_span span);

/* Promises that no more spans will begin before `until`. */
int cli_tally_advance(struct cli_tally *tally, double until);

/* Once the sensors have shown all the time up to `end`. What ran after that is dropped. */
int cli_tally_end(struct cli_tally *tally, double end);

#endif
