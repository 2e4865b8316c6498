/*
 * How sensors filter the power that they report. Every figure here is a first guess, which the fit
 * may revise.
 *
 * A readout is one of the values that a sensor offers, such as its energy counter, its instant
 * power or its average power. An update is a moment at which the sensor renews a readout. A readout
 * is part-time if each update samples only a part of the time since the last: an H100's power
 * covers 25 ms of every 100 ms.
 */
#ifndef JM_SENSOR_MODEL_H
#define JM_SENSOR_MODEL_H

#include "base/text.h"

#include <stdbool.h>

/* How one readout is made from the true power. */
struct jm_filter {
    bool counter;      /* joules so far; otherwise watts */
    bool guessed;      /* nothing is known of this sensor */
    bool is_on_demand; /* each reading was taken for its poll */
    bool is_fixed;     /* the readings cannot show that its lag or window has another length */
    int average;       /* the reading is the mean of this many updates */
    double period;     /* between updates */
    double window;     /* an update is the mean over this long, unless there is a lag */
    double lag;        /* time constant of a first-order lag */
    double delay;      /* from the end of the window to the update */
    double jitter;     /* half-width of each update's error in time, beyond what the polls show */
    double step;       /* the smallest change of the reading */
    double board_lag;  /* by which regulators and capacitors delay the chip's power */
};

/* A sensor with a shorter period is fast: its updates cannot all be polled, so it shows no grid. */
#define JM_FAST_PERIOD 0.004

enum { JM_MAX_READOUTS = 3 };

/*
 * All that the estimator is told of a channel. The first readout sets the scale of the result. If
 * that is a counter, a part-time second readout adds detail in time. The others are only reserves.
 */
struct jm_model {
    int readout_count;
    struct jm_filter readouts[JM_MAX_READOUTS];
    double max_watts;   /* its power limit, or else roughly the most it can draw; 0 if unknown */
    double limit_watts; /* what it cannot pass even for a moment; 0 if unknown */
};

struct jm_sensor {
    const char *name;
    const char *products; /* glob patterns for words of product names, separated by '|' */
    double period, window, lag, delay;
    double max_watts;   /* of a typical card */
    double limit_watts; /* of the hungriest board that is sold; 0 if unknown */
    int average;        /* of the usual reading */
    bool counter;
    bool guessed;
};

enum jm_reading_kind { JM_USUAL_POWER, JM_INSTANT_POWER, JM_AVERAGE_POWER, JM_ENERGY_COUNTER };

/* Finds a table name ("a100") or a product ("NVIDIA GeForce RTX 3090"). NULL if unknown. */
const struct jm_sensor *jm_sensor_find(const char *name);

const struct jm_sensor *jm_sensor_unknown(void);

/* The model for a card that is newer than any in the table. */
const struct jm_sensor *jm_sensor_newest(void);

/* Reads "h100", "period=0.1,window=25ms" or "k20,lag=0.8". */
int jm_sensor_parse(const char *text, struct jm_sensor *sensor);

struct jm_filter jm_sensor_filter(const struct jm_sensor *sensor, enum jm_reading_kind kind);

bool jm_filter_is_part_time(const struct jm_filter *filter);

/* How far back an update looks: older power has little effect on it. */
double jm_filter_memory(const struct jm_filter *filter);

/* Waiting longer than this for a slow sensor is not worth it: the rest is extrapolated. */
#define JM_LONGEST_SETTLING 2.5

/* How long readings must go on after some work has ended. */
double jm_filter_settling(const struct jm_filter *filter);

/* Such as "25 ms" or "1.1 s". */
struct jm_period_text {
    char text[24];
};

struct jm_period_text jm_period_text(double seconds);

/* Such as "mean of 11 updates, each over 25 ms". */
void jm_filter_describe(const struct jm_filter *filter, struct jm_text *text);

#endif
