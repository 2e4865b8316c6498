/* Profiles as a whole: their gauges, laps, reports and walks. */
#include "api/runtime.h"

#include "api/entry.h"
#include "api/outputs.h"
#include "attribute/findings.h"
#include "base/workspace.h"
#include "report/report.h"

int jm_profile_open(jm_profile **profile)
{
    JM_ENTRY;
    JM_REQUIRE(profile);
    *profile = NULL;
    int status = jm_profile_new(profile, jm_runtime_session(), NULL);
    if (status == 0 && (status = jm_process_configure(*profile)) != 0) {
        jm_profile_free(*profile);
        *profile = NULL;
    }
    return status;
}

void jm_profile_close(jm_profile *profile)
{
    JM_ENTRY_OR_RETURN();
    jm_profile_free(profile);
}

int jm_profile_add_gauge(jm_profile *profile, const char *what)
{
    JM_ENTRY;
    struct jm_gauge gauge;
    JM_REQUIRE(what);
    if (!jm_gauge_find(what, true, &gauge))
        return jm_fail(EINVAL,
                       "unknown gauge \"%s\": choose from rss, heap, cpu-time and cycles. Time and "
                       "energy are always measured",
                       what);
    return (profile = jm_runtime_profile(profile)) ? jm_profile_take_gauge(profile, gauge)
                                                   : -ENOMEM;
}

int jm_profile_add_custom_gauge(jm_profile *profile, const char *name, const char *unit,
                                jm_gauge_fn read, void *arg)
{
    JM_ENTRY;
    JM_REQUIRE(name);
    JM_REQUIRE(read);
    struct jm_gauge gauge = {name, unit ? unit : "", read, arg, true};
    return (profile = jm_runtime_profile(profile)) ? jm_profile_take_gauge(profile, gauge)
                                                   : -ENOMEM;
}

int jm_profile_record_calls(jm_profile *profile, size_t most)
{
    JM_ENTRY;
    if (most > JM_MOST_CALLS)
        return jm_fail(EINVAL, "cannot record %zu calls: the limit is %d", most, JM_MOST_CALLS);
    profile = jm_runtime_profile(profile);
    return profile ? jm_profile_log_calls(profile, most > 0 ? most : JM_USUAL_CALLS) : -ENOMEM;
}

int jm_profile_synchronise(jm_profile *profile, int on)
{
    JM_ENTRY;
    profile = jm_runtime_profile(profile);
    return profile ? jm_profile_take_synchroniser(profile, on ? &(struct jm_synchroniser){0} : NULL)
                   : -ENOMEM;
}

int jm_profile_set_synchroniser(jm_profile *profile, void (*hook)(void *arg), void *arg)
{
    JM_ENTRY;
    profile = jm_runtime_profile(profile);
    return profile ? jm_profile_take_synchroniser(
                         profile, hook ? &(struct jm_synchroniser){hook, arg} : NULL)
                   : -ENOMEM;
}

int jm_profile_reset(jm_profile *profile)
{
    JM_ENTRY;
    return (profile = jm_runtime_profile(profile)) ? jm_runtime_reset(profile) : -ENOMEM;
}

int jm_profile_merge(jm_profile *into, jm_profile *lap)
{
    JM_ENTRY;
    into = jm_runtime_profile(into);
    lap = jm_runtime_profile(lap);
    return into && lap ? jm_profile_add_lap(into, lap) : -ENOMEM;
}

static int collect(jm_profile *profile, struct jm_result *result)
{
    jm_result_init(result, JM_RESULT_PROFILE);
    return (profile = jm_runtime_profile(profile)) ? jm_process_collect(profile, false, result)
                                                   : -ENOMEM;
}

int jm_profile_report(jm_profile *profile, const char *path)
{
    JM_ENTRY;
    struct jm_result result;
    int status = jm_report_check(path);
    if (status != 0)
        return status;
    jm_process.reports_under_way++;
    if ((status = collect(profile, &result)) == 0 && (status = jm_result_advise(&result)) == 0)
        status = jm_outputs_write(&result, path);
    jm_process.reports_under_way--;
    jm_result_free(&result);
    return status;
}

int jm_report(const char *path)
{
    return jm_profile_report(NULL, path);
}

struct walk {
    const struct jm_result *result;
    int (*visit)(const jm_region_info *info, void *arg);
    void *arg;
};

static jm_reading to_reading(struct jm_quantity quantity)
{
    quantity.flags &= ~JM_NOT_CHARGED;
    return jm_quantity_to_reading(quantity);
}

static int visit_region(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    const struct walk *walk = arg;
    jm_region_info info = {
        .name = region->name,
        .depth = depth,
        .threads = region->threads,
        .calls = region->calls,
        .seconds = region->seconds,
        .exclusive_seconds = region->exclusive_seconds,
        .call_seconds = jm_moments_to_stats(&region->call_seconds),
        .energy = to_reading(jm_result_total(walk->result, region, JM_INCLUSIVE)),
        .exclusive_energy = to_reading(jm_result_total(walk->result, region, JM_EXCLUSIVE)),
        .internal = {walk->result, region},
    };
    JM_AS_HOST;
    return walk->visit(&info, walk->arg);
}

static void release_result(void *result)
{
    jm_result_free(result);
}

int jm_profile_walk(jm_profile *profile, int (*visit)(const jm_region_info *info, void *arg),
                    void *arg)
{
    JM_ENTRY;
    JM_REQUIRE(visit);
    struct jm_result *result = jm_workspace_new(sizeof *result, release_result);
    if (!result)
        return -ENOMEM;
    int status = collect(profile, result);
    if (status == 0)
        status = jm_result_walk(result, visit_region, &(struct walk){result, visit, arg});
    jm_workspace_free(result);
    return status;
}

int jm_region_info_value(const jm_region_info *info, const char *what, jm_reading *inclusive,
                         jm_reading *exclusive)
{
    JM_ENTRY;
    JM_REQUIRE(info);
    JM_REQUIRE(what);
    const struct jm_result *result = info->internal[0];
    const struct jm_result_region *region = info->internal[1];
    int gauge = jm_result_find_gauge(result, what), channel = jm_result_find_channel(result, what);
    jm_reading whole = info->energy, own = info->exclusive_energy;
    if (gauge >= 0) {
        whole = to_reading(jm_exactly(region->gauges[gauge].inclusive));
        own = to_reading(jm_exactly(region->gauges[gauge].exclusive));
    } else if (channel >= 0) {
        whole = to_reading(region->energy[channel].of[JM_INCLUSIVE]);
        own = to_reading(region->energy[channel].of[JM_EXCLUSIVE]);
    } else if (strcmp(what, "total") != 0) {
        return jm_fail(ENOENT, "the profile has no channel or gauge called \"%s\"", what);
    }
    if (inclusive)
        *inclusive = whole;
    if (exclusive)
        *exclusive = own;
    return 0;
}
