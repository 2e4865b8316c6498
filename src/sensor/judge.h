/*
 * Decides which readings to believe, for live sensors and for logs alike.
 *
 * A power reading is believed if it lies in its channel's range. A counter is turned into a running
 * total, past its wraps. A count that has fallen, or risen by more than the range allows, is a
 * leap. Such counts are held back for a moment, since three things look alike at first:
 *
 * - the counter comes back to where it should be. The held counts are dropped, and nothing is lost;
 * - it goes on from the new place. It has restarted, and the energy during the leap is lost;
 * - it goes on faster than the device can draw. It is racing, and none of it is believed.
 */
#ifndef JM_SENSOR_JUDGE_H
#define JM_SENSOR_JUDGE_H

#include "sensor/range.h"

#include <stddef.h>
#include <stdint.h>

/* What has been found of one readout. All zero is one that has not been read. */
struct jm_judgement {
    uint64_t readings, disbelieved;
    double watts; /* of the last power reading that was not believed, or of a racing counter */
    bool is_racing;
};

/* Whether to believe it. */
bool jm_judge_power(struct jm_judgement *judgement, struct jm_range range, double watts);

/* A counter and its readings so far. Set the first group, and leave the rest zero. */
struct jm_counter_judge {
    double counts_per_joule;
    double wrap;               /* the count at which it returns to 0; or 0 */
    uint64_t step_thousandths; /* of a count, if the hardware moves in coarser steps; or 0 */
    double staleness;          /* how many seconds old a count may be when it is read */

    bool is_started, is_holding;
    struct jm_count {
        double count, changed_at;
    } believed, held, first_held;
    double total;            /* counts since the start, without the leaps */
    double last_step;        /* in counts */
    double read_at;          /* of the believed count */
    double spare_joules;     /* by which it may still run ahead of the range */
    double seen_watts;       /* the most so far */
    double leap, held_total; /* from `believed` to `first_held`, and from there to `held` */
    unsigned held_readings, leaps_in_a_row;
    double restart_leap, restarted_at; /* of the last restart, which may yet be undone */
};

enum jm_step {
    JM_STEP_COUNTED,
    JM_STEP_MAY_HAVE_WRAPPED, /* counted, but after so long that whole wraps may be missing */
    JM_STEP_LEAPT,            /* held, and any counts that were held before it are dropped */
    JM_STEP_HELD,
    JM_STEP_RESTARTED /* counted from the leap on */
};

/* A leap is settled by the first reading that comes this much later. */
#define JM_HOLD_SECONDS 0.5

enum jm_step jm_judge_count(struct jm_counter_judge *judge, struct jm_judgement *judgement,
                            struct jm_range range, double count, double now);

/* Makes the next count the first of a new series. The total stays. */
void jm_judge_interrupt(struct jm_counter_judge *judge);

/* The part of a power readout's readings that was not believed. */
double jm_judgement_missed_part(const struct jm_judgement *judgement);

/* Whether so little was believed that the readout is of no use. */
bool jm_judgement_condemns(const struct jm_judgement *judgement, bool is_counter);

/* Such as "3 readings were not believed: ...". It is "" if all were. */
void jm_judgement_describe(const struct jm_judgement *judgement, struct jm_range range,
                           bool is_counter, char *text, size_t size);

#endif
