/* Experiments that show how one NVIDIA card's sensor really behaves. They change no setting. */
#ifndef CHECK_GPU_CHECK_H
#define CHECK_GPU_CHECK_H

#include "session/session.h"

/* The card and the clock, so that the experiments also run on the simulator. */
struct check_host {
    const char *uuid;
    const char *directory;    /* for the recordings */
    double wall_clock_offset; /* Unix time less now() */
    double (*now)(void);
    void (*wait_until)(double time);
    void (*launch)(double seconds); /* queues a kernel that keeps the card busy for so long */
    struct jm_session *(*open_session)(void); /* called once the raw experiments are over */
};

enum check_readout {
    CHECK_COUNTER,
    CHECK_USUAL,
    CHECK_INSTANT,
    CHECK_AVERAGE,
    CHECK_BUFFER,
    CHECK_READOUTS
};

/* Figures are NaN where the card has no such reading. */
struct check_findings {
    char product[96];
    struct check_readout_findings {
        double call_seconds, period;
        char filter[96];
    } readouts[CHECK_READOUTS];
    double power_swing, counter_swing;     /* watts, under a square wave near the update period */
    double kept_at_rest, kept_when_polled; /* the counter over the integrated power */
    double buffer_changes; /* the part of its samples that differ from the one before */
    double averaged_updates, average_misfit;
    double stamps_per_update; /* how often the field's time stamp changes */

    double cuda_seconds, host_seconds;
    struct jm_quantity steady_watts, short_watts;
};

int check_raw_readings(const struct check_host *host, struct check_findings *findings);
int check_meters(const struct check_host *host, struct check_findings *findings);

/* Returns whether the checks of the library's own figures have passed. */
bool check_report(const struct check_findings *findings, struct jm_text *out);

#endif
