#include "sim/sensor.h"

#include <math.h>
#include <string.h>

#define CARD(name, product, ...)                                                                   \
    {                                                                                              \
        name, product, __VA_ARGS__, .seed = 0                                                      \
    }

static const struct sim_card cards[] = {
    /* architecture, capability, period, window, lag, average, counter, fields, idle, limit */
    CARD("k20", "Tesla K20c", 2, 3, 5, 0.01506, 0, 0.825, 1, false, false, 48, 225),
    CARD("k40", "Tesla K40m", 2, 3, 5, 0.015, 0, 0.054, 1, false, false, 60, 235),
    CARD("k80", "Tesla K80", 2, 3, 7, 0.1, 0, 0.22, 1, false, false, 55, 149),
    CARD("m40", "Tesla M40", 3, 5, 2, 0.031, 0.014, 0, 1, false, false, 60, 250),
    CARD("p100", "Tesla P100-PCIE-16GB", 4, 6, 0, 0.02, 0.01, 0, 1, false, false, 35, 250),
    CARD("v100", "Tesla V100-SXM2-32GB", 5, 7, 0, 0.02, 0.01, 0, 1, true, true, 55, 300),
    CARD("t4", "Tesla T4", 6, 7, 5, 0.1, 0.1, 0, 1, true, true, 27, 70),
    CARD("a100", "NVIDIA A100-PCIE-40GB", 7, 8, 0, 0.1012, 0, 0.0125, 1, true, true, 60, 400),
    CARD("rtx3090", "NVIDIA GeForce RTX 3090", 7, 8, 6, 0.1, 0.1, 0, 11, true, true, 127, 450),
    CARD("rtx4090", "NVIDIA GeForce RTX 4090", 8, 8, 9, 0.1, 0.11, 0, 11, true, true, 60, 450),
    CARD("h100", "NVIDIA H100 80GB HBM3", 9, 9, 0, 0.1, 0.025, 0, 10, true, true, 75, 700),
    CARD("gh200", "NVIDIA GH200 480GB", 9, 9, 0, 0.1, 0.02, 0, 10, true, true, 90, 900),
    CARD("gb200", "NVIDIA GB200", 10, 10, 0, 0.1, 0.025, 0, 10, true, true, 140, 1200),
    CARD("future", "NVIDIA Graphics Device", 13, 14, 0, 0.1, 0.025, 0, 10, true, true, 100, 1800),
    CARD("laptop", "NVIDIA GeForce RTX 4060 Laptop GPU", 8, 8, 9, 0.1, 0.1, 0, 11, true, true, 20,
         80),
    CARD("rapl", "", 0, 0, 0, 0.000976, 0.000976, 0, 1, true, false, 40, 350),
};

const struct sim_card *sim_card_find(const char *name)
{
    for (size_t i = 0; i < sizeof cards / sizeof cards[0]; i++) {
        if (strcmp(cards[i].name, name) == 0)
            return &cards[i];
    }
    return NULL;
}

double sim_uniform(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    uint64_t bits = (*state ^ *state >> 32) * 0xD6E8FEB86659FD93U;
    bits = (bits ^ bits >> 32) * 0xD6E8FEB86659FD93U;
    return (double)(bits >> 11) * 0x1p-53;
}

double sim_normal(uint64_t *state)
{
    double radius = sqrt(-2 * log(1 - sim_uniform(state)));
    return radius * cos(2 * M_PI * sim_uniform(state));
}

/* Every reader draws the same numbers for an update. */
static uint64_t random_of(const struct sim_card *card, int64_t update, uint64_t purpose)
{
    return (card->seed + (purpose << 40)) * 0x9E3779B97F4A7C15U + (uint64_t)update;
}

static double taken_at(const struct sim_card *card, int64_t update)
{
    uint64_t random = random_of(card, update, 1);
    double early = card->jitter > 0 ? card->jitter * (2 * sim_uniform(&random) - 1) : 0;
    return card->phase + ((double)update + early) * card->period;
}

static double shown_at(const struct sim_card *card, int64_t update)
{
    uint64_t random = random_of(card, update, 2);
    return taken_at(card, update) + card->late_showing * card->period * sim_uniform(&random);
}

/* The power that has come through the board. */
static double board_watts(const struct sim_card *card, const struct sim_trace *trace, double time)
{
    double since = time - 20 * card->board_lag;
    return card->board_lag > 0
               ? sim_trace_lag(trace, sim_trace_watts(trace, since), card->board_lag, since, time)
               : 0;
}

/* A lag holds back its time constant's worth of the power that leaves it. */
static double board_joules(const struct sim_card *card, const struct sim_trace *trace, double begin,
                           double end)
{
    return sim_trace_joules(trace, begin, end) -
           card->board_lag * (board_watts(card, trace, end) - board_watts(card, trace, begin));
}

static void take_update(struct sim_sensor *sensor, const struct sim_card *card,
                        const struct sim_trace *trace)
{
    double begin = taken_at(card, sensor->update) - card->delay;
    double end = taken_at(card, ++sensor->update) - card->delay;
    double watts;
    if (card->lag > 0) {
        /* Two lags in a row are a weighted difference of each alone. */
        sensor->lag_state = sim_trace_lag(trace, sensor->lag_state, card->lag, begin, end);
        watts = (card->lag * sensor->lag_state - card->board_lag * board_watts(card, trace, end)) /
                (card->lag - card->board_lag);
    } else {
        watts = board_joules(card, trace, end - card->window, end) / card->window;
    }
    uint64_t random = random_of(card, sensor->update, 0);
    watts *= (1 + card->gain_error) * (1 + card->noise * sim_normal(&random));
    memmove(&sensor->instants[1], sensor->instants, 10 * sizeof(double));
    sensor->instants[0] = watts;
    if (card->counter_sums_samples)
        sensor->counted += watts * card->period;
    else if (card->counter_noise > 0)
        sensor->counted +=
            board_joules(card, trace, begin, end) * (1 + card->counter_noise * sim_normal(&random));
    else
        sensor->counted = board_joules(card, trace, -1, end);
    if (card->skipped > 0 && sim_uniform(&random) < card->skipped)
        return;

    int averaged = card->average > 1 ? card->average : 11;
    sensor->instant = watts;
    sensor->average = 0;
    for (int i = 0; i < averaged; i++)
        sensor->average += sensor->instants[i] / averaged;
    sensor->usual = card->average > 1 ? sensor->average : watts;
    sensor->joules = sensor->counted;
}

void sim_sensor_advance(struct sim_sensor *sensor, const struct sim_card *card,
                        const struct sim_trace *trace, double now)
{
    int64_t due = (int64_t)floor((now - card->phase) / card->period);
    if (card->jitter > 0 || card->late_showing > 0) {
        for (due++; shown_at(card, due) > now;)
            due--;
    }
    bool has_memory = card->lag > 0 || card->counter_sums_samples || card->counter_noise > 0;
    if (!sensor->started) {
        sensor->started = true;
        sensor->update = -12;
        sensor->lag_state = sim_trace_watts(trace, -INFINITY);
    }
    if (!has_memory && sensor->update < due - 11)
        sensor->update = due - 11;
    while (sensor->update < due)
        take_update(sensor, card, trace);
}
