#include "sim/world.h"

#include "attribute/findings.h"
#include "base/guard.h"

#include <dlfcn.h>
#include <stdlib.h>

struct sim_world world;

static double now(void)
{
    return world.machine->now;
}

static double suspended_seconds(void)
{
    return world.machine->suspended_seconds;
}

static void sleep_until(double time)
{
    sim_machine_sleep_until(world.machine, time);
}

/* Not nanoseconds, so that a tick that is taken for one shows. */
static const double TICKS_PER_SECOND = 2.5e9;

static uint64_t nanoseconds(void)
{
    return (uint64_t)llround(now() * 1e9);
}

static uint64_t ticks(void)
{
    return (uint64_t)llround((now() + 1000) * TICKS_PER_SECOND);
}

static struct jm_instant instant(void)
{
    return (struct jm_instant){ticks(), now(), 1 / TICKS_PER_SECOND};
}

static int has_counter(void)
{
    return 0;
}

static void pass_until(double end);

static void pass_and_show(double end)
{
    pass_until(end);
    sim_machine_write_zones(world.machine);
}

static const struct jm_time_source simulated_time = {
    now, suspended_seconds, pass_and_show, sleep_until, ticks, instant, has_counter, nanoseconds};

static void require(bool condition)
{
    if (!condition)
        sim_die(jm_last_error());
}

static double next_step;

static void pass_until(double end)
{
    while (world.session.sampler && !jm_session_is_paused(&world.session) && next_step <= end) {
        sleep_until(next_step);
        /* As on the sampler's own threads, also where a callback with traps on lets time pass. */
        JM_GUARD;
        next_step = jm_sampler_step(world.session.sampler);
    }
    world.machine->now = fmax(now(), end);
}

void world_destroy(void)
{
    if (!world.machine)
        return;
    jm_result_free(&world.result);
    jm_profile_free(world.profile);
    jm_session_close(&world.session);
    sim_remove(world.machine->root);
    sim_machine_detach(world.machine);
    world = (struct sim_world){0};
}

struct sim_machine *world_create(void)
{
    /* Once it is loaded, its name finds it, whatever the library path is. */
    if (!dlopen(SIM_DRIVERS "/libnvidia-ml.so.1", RTLD_NOW))
        sim_die(dlerror());
    world_destroy();
    world.machine = sim_machine_new(false);
    world.machine->sleep_until = pass_until;
    world.options.sysroot = world.machine->root;
    return world.machine;
}

int world_try_start(void)
{
    sim_machine_write_zones(world.machine);
    int status = jm_session_open(&world.session, &world.options, &simulated_time);
    next_step = now();
    pass_until(now());
    return status == 0 ? jm_profile_new(&world.profile, &world.session, NULL) : status;
}

void world_start(void)
{
    require(world_try_start() == 0);
}

void world_pass(double seconds)
{
    pass_until(now() + seconds);
    sim_machine_write_zones(world.machine);
}

void world_stall(double seconds)
{
    sleep_until(now() + seconds);
}

void world_work(const char *region, double seconds, struct sim_trace *device, double watts)
{
    sim_machine_draw(world.machine, device, watts);
    require(!region || jm_profile_begin(world.profile, region) == 0);
    pass_until(now() + seconds);
    require(!region || jm_profile_end(world.profile, region) == 0);
    if (seconds >= 0.01)
        sim_machine_write_zones(world.machine);
}

const struct jm_result *world_collect(void)
{
    sim_machine_write_zones(world.machine);
    jm_result_free(&world.result);
    require(jm_profile_collect(world.profile, (struct jm_collection){0}, &world.result) == 0);
    require(jm_result_advise(&world.result) == 0);
    return &world.result;
}
