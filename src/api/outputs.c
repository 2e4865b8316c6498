#include "api/outputs.h"

#include "api/entry.h"
#include "api/handover.h"
#include "api/output_path.h"
#include "attribute/findings.h"
#include "base/file.h"
#include "job/rank.h"
#include "report/columns.h"
#include "report/report.h"
#include "result/kernel_names.h"
#include "result/labels.h"

#include <stdlib.h>
#include <unistd.h>

/* Guarded by the process lock. */
static char *chosen_columns;

int jm_outputs_check(const char *pattern)
{
    char *path = jm_path_expand(pattern);
    int status = path ? jm_report_check(path) : jm_out_of_memory();
    free(path);
    return status;
}

int jm_outputs_label(struct jm_result *result)
{
    jm_process_lock();
    int status = jm_labels_merge(&result->labels, &jm_process.environment.labels);
    jm_process_unlock();
    return status;
}

int jm_outputs_write(struct jm_result *result, const char *path)
{
    char *columns = NULL;
    jm_process_lock();
    int status =
        jm_result_set(&columns, chosen_columns ? chosen_columns : jm_process.environment.columns);
    jm_process_unlock();
    if (status == 0 && result->kind != JM_RESULT_JOB)
        status = jm_outputs_label(result);
    if (status == 0 && result->kind == JM_RESULT_PROFILE)
        status = jm_result_note_rank(result);
    /* In a forked child the loader's lock may never be released. */
    if (!jm_process_is_forked())
        jm_kernels_demangle_own(&result->kernels);
    if (status == 0)
        status = jm_report_write(result, path, &(struct jm_report_options){.columns = columns});
    free(columns);
    return status;
}

int jm_report_columns(const char *columns)
{
    JM_ENTRY;
    int status = jm_columns_check(columns);
    jm_process_lock();
    if (status == 0)
        status = jm_result_set(&chosen_columns, columns);
    jm_process_unlock();
    return status;
}

/* A report that was asked for is not lost to a bad path: it goes to stderr instead. */
static int write_output(struct jm_result *result, const char *pattern)
{
    char *path = jm_path_expand(pattern);
    int status = path ? jm_outputs_write(result, path) : jm_out_of_memory();
    if (status != 0 && !result->is_unfinished) {
        char *failure = strdup(jm_last_error());
        jm_result_warn(result, "%s.", jm_last_error());
        jm_outputs_write(result, NULL);
        jm_error_set("%s", failure ? failure : "out of memory");
        free(failure);
    }
    free(path);
    return status;
}

static int close_series(struct jm_profile *profile)
{
    pthread_mutex_lock(&profile->estimating);
    int status = jm_series_close(&jm_process.series);
    pthread_mutex_unlock(&profile->estimating);
    return status;
}

static bool is_read_by_run(void)
{
    const struct jm_export *export = jm_process_export();
    return export ? jm_export_is_live(export) : jm_process.inbox.page && !jm_process.hands_over;
}

/* Regions that cannot reach `run` are not lost: they go to stderr instead. */
static int send_to_run(struct jm_result *result)
{
    const struct jm_inbox_page *page = jm_process.inbox.page;
    if (page && page->has_energy && result->channels.count == 0 && result->regions.count > 0)
        jm_result_warn(result,
                       "some regions have no energy. Their process could not share them with "
                       "`joulemark run`, and could not measure them itself: %s.",
                       result->reason ? result->reason : "it had no sensor");
    int status = jm_hand_over(result, jm_process.environment.collector);
    if (status == 0) {
        jm_export_set_owed(jm_process_export(), false);
    } else if (result->regions.count > 0) {
        jm_result_warn(result, "these regions are missing from the report of `joulemark run`: %s.",
                       jm_last_error());
        jm_outputs_write(result, NULL);
    }
    return status;
}

/* It runs on the ticker's thread, and must not take the lock. */
static void write_interim_reports(void *unused)
{
    const struct jm_environment *asked = &jm_process.environment;
    struct jm_profile *profile = jm_process.profile;
    struct jm_result result;
    (void)unused;
    jm_result_init(&result, JM_RESULT_PROFILE);
    result.is_unfinished = true;
    int status = profile ? jm_process_collect(profile, false, &result) : 0;
    if (profile && status == 0) {
        status = asked->every > 0 && asked->collector && !is_read_by_run()
                     ? jm_hand_over(&result, asked->collector)
                     : 0;
        status = first_failure(status, jm_result_advise(&result));
        status = first_failure(
            status, asked->every > 0 && asked->output ? write_output(&result, asked->output) : 0);
        status = first_failure(
            status, jm_process.rewritten ? write_output(&result, jm_process.rewritten) : 0);
    }
    if (status != 0)
        jm_log("%s", jm_last_error());
    jm_result_free(&result);
}

int jm_outputs_start_interim(void)
{
    const struct jm_environment *asked = &jm_process.environment;
    double seconds = jm_process.rewritten ? jm_process.rewritten_every
                     : asked->output || (asked->collector && !is_read_by_run()) ? asked->every
                                                                                : 0;
    return seconds > 0 ? jm_ticker_start(&jm_process.ticker, seconds, write_interim_reports, NULL)
                       : 0;
}

static bool writes_output(const char *pattern)
{
    return pattern && *pattern && !jm_process.finalised &&
           (!(jm_process_is_forked() || jm_process.is_worker) || jm_path_has(pattern, 'p'));
}

void jm_outputs_tell_of_loss(void)
{
    static const char message[] =
        "joulemark: a report is lost or unfinished, because exit() was "
        "called from a signal handler or log callback inside joulemark. "
        "Have the handler set a flag, and exit from the program's own code.\n";
    /* The start, which reads the variables, may be what was interrupted. */
    const struct jm_environment *asked = &jm_process.environment;
    bool started = jm_process.started;
    bool is_lost = jm_process.reports_under_way > 0 ||
                   writes_output(started ? asked->output : secure_getenv("JOULEMARK_OUTPUT")) ||
                   (asked->collector && jm_process.profile && !is_read_by_run()) ||
                   (jm_process.rewritten && !jm_process.finalised) ||
                   (!jm_process_is_forked() && jm_process.series.files[0].path);
    if (is_lost)
        jm_write_all(STDERR_FILENO, message, sizeof message - 1);
}

int jm_outputs_write_final(bool exiting)
{
    const struct jm_environment *asked = &jm_process.environment;
    bool writes = writes_output(asked->output);
    bool is_under_run = exiting && asked->collector && jm_process_export();
    bool sends = is_under_run && !is_read_by_run();
    bool records = !jm_process_is_forked() && jm_process.series.files[0].path;
    bool rewrites = jm_process.rewritten && !jm_process.finalised;
    if (!writes && !rewrites && !sends && !records)
        return 0;
    double began = jm_now();
    struct jm_profile *profile = jm_global_profile();
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    int status = profile && jm_profile_adopt(profile) == 0
                     ? jm_process_collect(profile, records, &result)
                     : -ENOMEM;
    if (status == 0) {
        /* `joulemark run` takes all of our time at the exit off the program's. */
        result.waited_seconds = jm_now() - began;
        struct jm_result wait = {.begin = began,
                                 .waited_seconds = result.waited_seconds}; /* no regions */
        status = sends          ? send_to_run(&result)
                 : is_under_run ? jm_hand_over(&wait, asked->collector)
                                : 0;
        status = first_failure(status, records ? close_series(profile) : 0);
        status = first_failure(status, jm_result_advise(&result));
        status = first_failure(status, writes ? write_output(&result, asked->output) : 0);
        status = first_failure(status, rewrites ? write_output(&result, jm_process.rewritten) : 0);
    }
    jm_result_free(&result);
    return status;
}

int jm_outputs_hand_over_laps(void)
{
    struct jm_export *export = jm_process_export();
    if (!export || !export->owes || !jm_export_is_live(export) || !jm_process.environment.collector)
        return 0;
    double began = jm_now();
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    int status = jm_process_collect(jm_process.profile, false, &result);
    result.waited_seconds = jm_now() - began;
    if (status == 0 && (status = send_to_run(&result)) == 0)
        jm_export_withdraw(export);
    jm_result_free(&result);
    return status;
}
