/* A report or a meter, over all the ranks of a job. */
#include "api/private.h"

#include "api/runtime.h"
#include "attribute/findings.h"
#include "job/job.h"
#include "meter/meter.h"

#include <stdlib.h>
#include <sys/utsname.h>

int jm_private_fail(int code, const char *message)
{
    return jm_fail(code, "%s", message);
}

/* Containers on one node have host names of their own, but share its boot id. */
static void gather(struct jm_relay *relay, const struct jm_result *own, struct jm_result *job)
{
    struct utsname names = {0};
    char boot[64];
    const char *given = getenv("JOULEMARK_NODE");
    uname(&names);
    jm_sysfs_text("/proc/sys/kernel/random/boot_id", NULL, boot, sizeof boot);
    struct jm_node_name node = {*boot ? boot : names.nodename,
                                *names.nodename ? names.nodename : "node"};
    jm_result_init(job, JM_RESULT_JOB);
    jm_job_gather(relay, own, given && *given ? (struct jm_node_name){given, given} : node, job);
}

/* A job's report is not lost to a bad path: it goes to stderr instead. */
static void write_job(struct jm_relay *relay, struct jm_result *job, const char *path)
{
    if (jm_relay_note(relay,
                      jm_strings_add(&job->subject, strdup(program_invocation_short_name))) &&
        jm_relay_note(relay, jm_result_advise(job)) &&
        !jm_relay_note(relay, jm_runtime_write(job, path)) && path) {
        jm_result_warn(job, "%s.", relay->failure);
        jm_runtime_write(job, NULL);
    }
}

int jm_private_job_report(const struct jm_transport *transport, jm_profile *profile,
                          const char *path)
{
    struct jm_relay relay;
    struct jm_result own, job;
    jm_relay_init(&relay, transport);
    jm_result_init(&own, JM_RESULT_PROFILE);
    profile = jm_runtime_profile(profile);
    jm_relay_note(&relay, profile ? jm_runtime_collect(profile, false, &own) : -ENOMEM);
    gather(&relay, &own, &job);
    if (relay.parent < 0 && relay.status == 0)
        write_job(&relay, &job, path);
    jm_result_free(&own);
    jm_result_free(&job);
    return jm_relay_conclude(&relay, NULL, 0);
}

static int take_meter(const struct jm_result *job, jm_job_stats *all)
{
    const struct jm_result_region *region = &job->regions.at[0];
    const struct jm_spread *totals = &region->across->seconds;
    if (job->gauges.count > 1)
        return jm_fail(EINVAL, "the ranks' meters have different units: \"%s\" and \"%s\"",
                       job->gauges.at[0].name, job->gauges.at[1].name);
    struct jm_quantity total = {region->exclusive_seconds, region->gauges[0].exclusive, 0};
    if (job->channels.count > 0) {
        struct jm_quantity energy = jm_result_total(job, region, JM_INCLUSIVE);
        total = jm_is_missing(energy) ? energy : jm_quantity_sum(total, energy);
    }
    all->cycles = jm_moments_to_stats(&region->call_seconds);
    all->cycles.total_uncertainty = region->gauges[0].inclusive;
    all->cycles.flags = total.flags;
    all->total = jm_quantity_to_reading(total);
    all->ranks = totals->count;
    if (totals->count == 0)
        return 0;
    all->min = totals->min;
    all->mean = jm_spread_mean(totals);
    all->max = totals->max;
    all->imbalance = jm_spread_imbalance(totals);
    all->min_rank = (int32_t)totals->min_rank;
    all->max_rank = (int32_t)totals->max_rank;
    return 0;
}

int jm_private_job_meter(const struct jm_transport *transport, jm_meter *meter, jm_job_stats *all)
{
    const jm_job_stats none = {jm_moments_to_stats(&(struct jm_moments){0}),
                               jm_quantity_to_reading(JM_MISSING),
                               NAN,
                               NAN,
                               NAN,
                               NAN,
                               .min_rank = -1,
                               .max_rank = -1};
    jm_job_stats merged = none;
    struct jm_relay relay;
    struct jm_result own, job;
    jm_relay_init(&relay, transport);
    jm_result_init(&own, JM_RESULT_PROFILE);
    jm_relay_note(&relay,
                  meter ? jm_meter_as_result(meter, &own) : jm_fail(EINVAL, "its meter is NULL"));
    gather(&relay, &own, &job);
    if (relay.parent < 0 && relay.status == 0)
        jm_relay_note(&relay, take_meter(&job, &merged));
    jm_result_free(&own);
    jm_result_free(&job);
    int status = jm_relay_conclude(&relay, &merged, sizeof merged);
    if (all)
        *all = status == 0 ? merged : none;
    return status;
}
