/* A report or a meter, over all the ranks of a job. */
#include "api/private.h"

#include "api/entry.h"
#include "api/outputs.h"
#include "api/runtime.h"
#include "attribute/findings.h"
#include "job/job.h"
#include "job/rank.h"
#include "meter/meter.h"

#include <stdlib.h>

int jm_private_fail(int code, const char *message)
{
    return jm_fail(code, "%s", message);
}

/* A job's report is not lost to a bad path: it goes to stderr instead. */
static void write_job(struct jm_relay *relay, struct jm_result *job, const char *path)
{
    if (jm_relay_note(relay,
                      jm_strings_add(&job->subject, strdup(program_invocation_short_name))) &&
        jm_relay_note(relay, jm_result_advise(job)) &&
        !jm_relay_note(relay, jm_outputs_write(job, path)) && path) {
        jm_result_warn(job, "%s.", relay->failure);
        jm_outputs_write(job, NULL);
    }
}

int jm_private_job_report(const struct jm_transport *transport, jm_profile *profile,
                          const char *path)
{
    JM_ENTRY;
    struct jm_relay relay;
    struct jm_result own, job;
    jm_relay_init(&relay, transport);
    jm_result_init(&own, JM_RESULT_PROFILE);
    jm_process.reports_under_way++;
    profile = jm_runtime_profile(profile);
    jm_relay_note(&relay, profile ? jm_process_collect(profile, false, &own) : -ENOMEM);
    jm_relay_note(&relay, relay.status == 0 ? jm_outputs_label(&own) : 0);
    jm_result_init(&job, JM_RESULT_JOB);
    jm_job_gather(&relay, &own, jm_node_name_find(&(struct jm_host_names){0}), &job);
    if (relay.parent < 0 && relay.status == 0)
        write_job(&relay, &job, path);
    jm_process.reports_under_way--;
    jm_result_free(&own);
    jm_result_free(&job);
    return jm_relay_conclude(&relay, NULL, 0);
}

int jm_private_job_meter(const struct jm_transport *transport, jm_meter *meter, jm_job_stats *all)
{
    JM_ENTRY;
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
    struct jm_job_meter own = {0};
    struct jm_result devices;
    jm_relay_init(&relay, transport);
    jm_result_init(&devices, JM_RESULT_PROFILE);
    jm_relay_note(&relay, meter ? jm_meter_sum_up(meter, &own, &devices)
                                : jm_fail(EINVAL, "its meter is NULL"));
    jm_job_gather_meter(&relay, &own, &devices, jm_node_name_find(&(struct jm_host_names){0}),
                        &merged);
    jm_result_free(&devices);
    int status = jm_relay_conclude(&relay, &merged, sizeof merged);
    if (all)
        *all = status == 0 ? merged : none;
    return status;
}
