/*
 * A machine whose true power is known. Its state is a mapped file, so that the simulated drivers,
 * the measured program and the measuring one all see the same machine.
 */
#ifndef SIM_MACHINE_H
#define SIM_MACHINE_H

#include "sim/sensor.h"

/* Names the state file. */
#define SIM_VARIABLE "JOULEMARK_SIMULATOR"

enum { SIM_MAX_GPUS = 8, SIM_MAX_CLONES = 64, SIM_MAX_ZONES = 8 };

struct sim_gpu {
    struct sim_card card;
    char uuid[48];
    char slices[2][48]; /* MIG UUIDs, or "" */

    /* Faults. The codes are NVML's. */
    _Atomic int lookup_error, read_error, power_error;
    _Atomic bool counter_stuck, reads_lose_energy, gpu_scope_fails;
    _Atomic double counter_offset;     /* joules; a fall is a reloaded driver */
    _Atomic double counter_gain_error; /* 1 for a counter that runs twice as fast as it should */
    _Atomic double glitch_watts;       /* what its power readings say instead, unless this is 0 */
    _Atomic double call_seconds;
    double counter_call_seconds; /* that a read of the counter takes besides */
    double call_spread;          /* a call takes up to this part more or less, at random */
    bool states_no_limit;
    unsigned pci_domain;
    _Atomic unsigned long long clock_reasons;
    double warming_seconds; /* it warms from 30 to 70 degrees with this time constant */
    double module_watts;    /* of the rest of a superchip, which its counter includes */
    bool replays_readings;  /* the trace is what the sensor said, not the true power */

    _Atomic uint64_t harmful_reads;
    _Atomic double lost_joules, last_harm;

    /* CUDA's view. */
    _Atomic bool has_context;
    _Atomic unsigned resets;
    _Atomic double busy_until;
    _Atomic uint64_t synchronisations;

    struct sim_trace trace;
};

/* A RAPL domain in the powercap tree. */
struct sim_zone {
    struct sim_card card;
    char path[256]; /* of its energy_uj */
    uint64_t first_microjoules, range;
    struct sim_trace trace;
};

struct sim_machine {
    char root[128];
    bool on_real_time;
    double origin; /* of the monotonic clock, on real time */
    _Atomic double now, suspended_seconds;

    int gpu_count, zone_count;
    _Atomic int nvml_init_error;
    _Atomic uint64_t nvml_calls;
    int clones;        /* NVML lists this many more cards, which draw what the last does */
    bool has_one_lock; /* on real time, a call waits for that of any other card */
    _Atomic double nvml_seconds; /* spent in its calls */

    int cuda_order[SIM_MAX_GPUS]; /* the GPU behind each CUDA ordinal */
    _Atomic uint64_t cuda_starts, broken_captures, dead_event_uses;
    _Atomic(void *) captured_stream;
    _Atomic bool capture_blocks;

    /* On simulated time, how a driver's call waits. Only for the process that made the machine. */
    void (*sleep_until)(double time);

    struct sim_gpu gpus[SIM_MAX_GPUS];
    struct sim_zone zones[SIM_MAX_ZONES];
};

/* Makes an empty machine in a new directory, and names it in this process's environment. */
struct sim_machine *sim_machine_new(bool on_real_time);

/* The machine that the environment names, or NULL. */
struct sim_machine *sim_machine_attach(void);
void sim_machine_detach(struct sim_machine *machine);

/* An idle card, as sim_card_find() names them. */
struct sim_gpu *sim_machine_add_gpu(struct sim_machine *machine, const char *card);

/* `id` is like "intel-rapl:0:1", and `name` like "package-0" or "dram". */
struct sim_zone *sim_machine_add_zone(struct sim_machine *machine, const char *id, const char *name,
                                      double watts);

/* Seconds since the machine was made. */
double sim_machine_now(const struct sim_machine *machine);

/* On simulated time, this moves the clock. */
void sim_machine_sleep_until(struct sim_machine *machine, double time);

/* Brings the powercap files up to the present. */
void sim_machine_write_zones(const struct sim_machine *machine);

/* Changes a device's power from now on. */
void sim_machine_draw(const struct sim_machine *machine, struct sim_trace *trace, double watts);

#endif
