/* Made-up sysfs trees whose files a test changes as simulated time passes. */
#ifndef TESTS_TREES_H
#define TESTS_TREES_H

#include "zones.h"

#include <string.h>

/* `after` writes the files as they are after so many seconds. */
static inline void go_on_measuring(void (*after)(double seconds), double seconds)
{
    for (int step = 1; step <= (int)(seconds * 200); step++) {
        world.machine->now = fmax(world.machine->now, step / 200.0 - 1e-9);
        after(step / 200.0);
        world_pass(1e-9);
    }
    world_collect();
}

static inline void measure(void (*after)(double seconds), double seconds)
{
    after(0);
    world_start();
    go_on_measuring(after, seconds);
}

static inline void constant(double seconds)
{
    (void)seconds;
}

static inline const struct jm_channel *discovered(enum jm_kind kind, int index)
{
    const struct jm_channel *channel = jm_machine_find(&world.session.machine, kind, index);
    if (!channel) {
        fail_msg("there is no %s:%d", jm_kind_name(kind), index);
        abort();
    }
    return channel;
}

static inline const char *card_file(int card, const char *file)
{
    return sim_path(world.machine->root, "sys/class/drm/card%d/device/%s", card, file);
}

static inline void make_amd_card(int card, const char *id, int watts)
{
    sim_write(card_file(card, "device"), "%s\n", id);
    sim_write(card_file(card, "hwmon/hwmon3/name"), "amdgpu\n");
    sim_write(card_file(card, "hwmon/hwmon3/power1_average"), "%d\n", watts * 1000000);
}

static inline void set_metrics(int card, unsigned char format, unsigned char revision,
                               size_t offset, double joules)
{
    unsigned char bytes[128] = {sizeof bytes, 0, format, revision};
    uint64_t count = 1000 + (uint64_t)(joules * 65536);
    memcpy(&bytes[offset], &count, sizeof count);
    sim_write_at(card_file(card, "gpu_metrics"), 0, bytes, sizeof bytes);
}

static inline void make_rail(const char *chip, int number, const char *label, int milliamps)
{
    const char *directory =
        sim_path(world.machine->root, "sys/bus/i2c/drivers/ina3221/%s/hwmon/hwmon1", chip);
    sim_write(sim_path(directory, "in%d_label", number), "%s\n", label);
    sim_write(sim_path(directory, "in%d_input", number), "5000\n");
    sim_write(sim_path(directory, "curr%d_input", number), "%d\n", milliamps);
}

#endif
