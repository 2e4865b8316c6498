#include "bench/run_energy.h"

#include "base/number.h"
#include "base/random.h"
#include "bench/parts.h"
#include "bench/summary.h"

#include <string.h>

/* A run is measured on its own if it spans this many updates, and is at least this long. */
static const double LEAST_UPDATES = 3, LEAST_SECONDS = 0.03;

bool jm_run_is_measurable(double seconds, double period)
{
    return seconds >= jm_max(LEAST_UPDATES * period, LEAST_SECONDS);
}

double jm_run_pause(double seconds, double period, uint64_t *random)
{
    return jm_min(2 * seconds, jm_max(period, 0.02)) * jm_random(random);
}

double jm_idle_seconds(double period)
{
    return jm_clamp(6 * period, 0.25, 5);
}

struct jm_quantity jm_pooled_watts(const struct jm_result *profile, const char *name)
{
    const struct jm_result_region *region = jm_result_find_region(profile, JM_TOP_LEVEL, name);
    struct jm_quantity energy =
        region ? jm_result_total(profile, region, JM_INCLUSIVE) : JM_MISSING;
    energy.flags &= ~(uint32_t)JM_UNSYNCHRONISED;
    return region && !(energy.flags & JM_GAP)
               ? jm_quantity_ratio(energy, jm_exactly(region->seconds))
               : JM_MISSING;
}

int jm_result_add_benchmark(struct jm_result *result, const struct jm_benchmark *benchmark)
{
    if (JM_EXTEND(result->benchmarks, result->benchmarks.count + 1) != 0)
        return -ENOMEM;
    struct jm_benchmark *copy = &result->benchmarks.at[result->benchmarks.count - 1];
    copy->pooled_watts = benchmark->pooled_watts;
    copy->name = strdup(benchmark->name);
    copy->command = strdup(benchmark->command);
    copy->plain_name = strdup(benchmark->plain_name);
    copy->runs = benchmark->runs;
    if (JM_DUPLICATE(copy->runs) != 0 || !copy->name || !copy->command || !copy->plain_name ||
        jm_benchmark_copy_parts(copy, benchmark) != 0)
        return jm_out_of_memory();
    for (size_t i = 0; i < benchmark->parameters.count; i++) {
        if (jm_strings_add(&copy->parameters, strdup(benchmark->parameters.at[i])) != 0)
            return -ENOMEM;
    }
    return jm_benchmark_summarise(
        copy, copy == result->benchmarks.at ? NULL : result->benchmarks.at, result->idle_watts);
}
