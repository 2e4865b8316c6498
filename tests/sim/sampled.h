/* A program whose functions' true energies are known, as perf would record it, on simulated time.
 */
#ifndef SIM_SAMPLED_H
#define SIM_SAMPLED_H

#include "sim/world.h"

enum { SIM_SAMPLED_THREADS = 8, SIM_SAMPLED_BASE_WATTS = 40 };

enum sim_function_kind { SIM_CODE, SIM_SYSTEM_CALL, SIM_SLEEP };

struct sim_function {
    double watts;  /* of a socket while one thread runs this alone */
    double weight; /* how often it gets a turn */
    enum sim_function_kind kind;
    /* The truth, once it has run: on each socket, its own power and its part of the base. */
    double seconds, joules[2];
};

/* Each thread is a process on a CPU of its own, and takes turns among the functions at random. */
struct sim_sampled {
    struct sim_function *functions;
    size_t count;
    size_t threads, sockets; /* thread t is on socket t % sockets */
    double turn;             /* each lasts from a half to one and a half times this */
    double seconds, rate;
    double lost_from, lost_until; /* the records of this time are lost */
    uint64_t seed;

    /* Set by the run. */
    double thread_joules[SIM_SAMPLED_THREADS];
    double report_seconds; /* of this thread's CPU time, from the end to the result */
    double heap_bytes[2];  /* the most in the second quarter of the run, and in the last */
};

/* Makes a new world, and leaves the profile in world.result. */
void sim_sampled_run(struct sim_sampled *program);

/* Function n is the only one of the module "fn". NULL if no sample found it. */
const struct jm_result_row *sim_sampled_row(size_t function);

#endif
