/* The library's own sources, sampler and estimator on a simulated machine, in simulated time. */
#ifndef SIM_WORLD_H
#define SIM_WORLD_H

#include "meter/meter.h"
#include "profile/collect.h"
#include "sim/files.h"
#include "sim/machine.h"

/* There is one at a time, since a time source has no argument. */
struct sim_world {
    struct sim_machine *machine;
    struct jm_machine_options options; /* may be changed until the world starts */
    struct jm_session session;
    struct jm_profile *profile;
    struct jm_result result;
};

extern struct sim_world world;

/* Ends any earlier world, and makes an empty machine. */
struct sim_machine *world_create(void);

/* Finds the sensors, polls them once and opens a profile. */
void world_start(void);
int world_try_start(void);

/* Lets time pass, with the sampler at work or stalled. */
void world_pass(double seconds);
void world_stall(double seconds);

/*
 * A call of a region, or of none for NULL, in which a device draws `watts`. It goes on drawing that
 * afterwards. After a call of under 10 ms, the powercap files are only as fresh as the last poll.
 */
void world_work(const char *region, double seconds, struct sim_trace *device, double watts);

/* Replaces world.result by the profile as it stands. */
const struct jm_result *world_collect(void);

void world_destroy(void);

#endif
