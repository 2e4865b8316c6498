/* Powercap zones whose counters a test sets itself. */
#ifndef TESTS_ZONES_H
#define TESTS_ZONES_H

#include "check.h"

#include <inttypes.h>

#define PACKAGE_RANGE 262143328850U
#define DRAM_RANGE 65712999613U

static inline const char *zone_file(const char *id, const char *file)
{
    return sim_path(world.machine->root, "sys/class/powercap/%s/%s", id, file);
}

static inline void set_zone(const char *id, uint64_t microjoules)
{
    sim_write(zone_file(id, "energy_uj"), "%" PRIu64 "\n", microjoules);
}

/* A range of 0 leaves its file out. */
static inline void make_zone(const char *id, const char *name, uint64_t range, uint64_t microjoules)
{
    sim_write(zone_file(id, "name"), "%s\n", name);
    if (range > 0)
        sim_write(zone_file(id, "max_energy_range_uj"), "%" PRIu64 "\n", range);
    set_zone(id, microjoules);
}

#endif
