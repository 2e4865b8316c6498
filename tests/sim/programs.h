/* Programs of the kinds that people measure, on devices with the faults that real ones have. */
#ifndef SIM_PROGRAMS_H
#define SIM_PROGRAMS_H

#include "sim/trial.h"

enum sim_program { SIM_TRAINING, SIM_SERVING, SIM_MANY, SIM_STAGES, SIM_SOLVER, SIM_DIPS };
enum { SIM_PROGRAMS = SIM_DIPS + 1 };
extern const char *const sim_program_names[SIM_PROGRAMS];

enum sim_reading {
    SIM_H100_COUNTER,
    SIM_H100_INSTANT,
    SIM_RTX4090_INSTANT,
    SIM_RAPL,
    SIM_H100_BOTH /* as the library reads that card */
};
enum { SIM_READINGS = SIM_H100_BOTH + 1 };
extern const char *const sim_reading_names[SIM_READINGS];

/* Begins a trial on a realistic device, idle for a second. */
void sim_program_init(struct sim_trial *trial, enum sim_reading reading, uint64_t seed);

void sim_program_work(struct sim_trial *trial, enum sim_program program, double seconds);

/*
 * Repeats a CSV file of `name,start,end,stream`, with a random power for each name. False if the
 * file cannot be read.
 */
bool sim_program_replay_kernels(struct sim_trial *trial, const char *file_name, double seconds);

/* The exponents by which a piece of work's time, and its power above idle, follow the batch size.
 */
struct sim_growth {
    double of_seconds, of_watts;
};

static inline struct sim_growth sim_draw_growth(uint64_t *random)
{
    double of_seconds = sim_uniform(random);
    return (struct sim_growth){of_seconds, 0.4 * sim_uniform(random)};
}

/* From half the usual size to twice it. */
static inline double sim_draw_batch(struct sim_trial *trial)
{
    return pow(2, 2 * sim_uniform(&trial->random) - 1);
}

/* Sums over the innermost regions of finished trials. */
struct sim_score {
    double joules;
    double misplaced, by_time, width; /* absolute errors, those of sharing by time, half-widths */
    size_t intervals, held;
    size_t wrong; /* neither held nor flagged */
};

void sim_score_add(struct sim_score *score, const struct sim_trial *trial);

#endif
