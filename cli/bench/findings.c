#include "cli/bench/findings.h"

static int warn_of_runs(const struct cli_bench_plan *plan, const struct jm_benchmark *benchmark,
                        struct jm_result *result)
{
    bool first_is_slowest =
        benchmark->runs.count > 0 && benchmark->runs.at[0].seconds == benchmark->times.max;
    if (benchmark->failures > 0)
        return jm_result_warn(result,
                              "\"%.60s\" failed in %zu runs. A run that fails may do less work, so "
                              "this command is compared with nothing.",
                              benchmark->name, benchmark->failures);
    if (benchmark->joules.flags & JM_BELOW_RESOLUTION &&
        jm_result_warn(result,
                       "below-resolution: \"%.60s\" is too short for the sensor. Give it more runs "
                       "or more --time, or more work.",
                       benchmark->name) != 0)
        return -ENOMEM;
    if (benchmark->outliers == 0)
        return 0;
    return jm_result_warn(result, "\"%.60s\" has outliers in %zu of %zu runs. %s", benchmark->name,
                          benchmark->outliers, benchmark->runs.count,
                          first_is_slowest && plan->warmup == 0
                              ? "The first was the slowest, as with cold caches: try --warmup 1."
                              : "Other programs may have got in the way: try a quieter machine.");
}

int cli_bench_warn(const struct cli_bench_plan *plan, struct cli_disturbances disturbances,
                   struct jm_result *result)
{
    int status = 0;
    for (size_t i = 0; i < result->benchmarks.count && status == 0; i++)
        status = warn_of_runs(plan, &result->benchmarks.at[i], result);
    if (status == 0 && disturbances.wants_shell)
        status = jm_result_warn(
            result, "the commands ran without a shell, so signs such as |, > and $ were passed on "
                    "as they are. To have a shell interpret them, give --shell sh.");
    if (status == 0)
        status = cli_load_warn(disturbances.loads[0], disturbances.loads[1], result);
    if (status == 0 && disturbances.throttled)
        status = jm_result_warn(
            result,
            "a device was throttled for its power or its heat, so these figures may not repeat.");
    return status;
}
