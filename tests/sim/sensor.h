/* Simulated sensors. They share no code and no table with the estimator that they test. */
#ifndef SIM_SENSOR_H
#define SIM_SENSOR_H

#include "sim/trace.h"

#include <stdbool.h>

struct sim_card {
    char name[16];
    char product[48];
    unsigned architecture;
    int major, minor; /* compute capability */
    double period, window, lag;
    int average; /* of the usual reading */
    bool has_counter, has_fields;
    double idle_watts, limit_watts;

    /* Zero in the table. */
    double phase, delay;
    double noise;      /* relative, of each update */
    double gain_error; /* of power readings, not of the counter */
    bool counter_sums_samples;
    double board_lag;     /* by which regulators and capacitors delay the chip's power */
    double counter_noise; /* relative, of each step */
    double skipped;       /* the part of the updates that is never shown */
    double jitter;        /* an update is taken up to this many periods early or late */
    double late_showing;  /* and shown up to this many periods after that, at random */
    uint64_t seed;
};

/* "k20", "k40", "p100", "v100", "t4", "a100", "rtx3090", "rtx4090", "h100", ..., "rapl". */
const struct sim_card *sim_card_find(const char *name);

/* One reader's view of a sensor. The same card and trace give every reader the same readings. */
struct sim_sensor {
    bool started;
    int64_t update;
    double instants[11];
    double lag_state, counted;
    double instant, average, usual, joules;
};

/* Brings the readings up to `now`. */
void sim_sensor_advance(struct sim_sensor *sensor, const struct sim_card *card,
                        const struct sim_trace *trace, double now);

double sim_uniform(uint64_t *state);
double sim_normal(uint64_t *state);

#endif
