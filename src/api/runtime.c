#include "api/runtime.h"

#include "api/environment.h"
#include "api/handover.h"
#include "api/private.h"
#include "base/ticker.h"
#include "report/columns.h"
#include "report/report.h"
#include "report/series.h"
#include "result/findings.h"

#include <stdlib.h>

static struct {
    pthread_mutex_t lock; /* for starting and stopping */
    atomic_bool started;
    bool finalised, exited;
    bool is_worker; /* it has the environment of a process that reports */
    int status;     /* of the start */
    char *failure;
    struct jm_environment environment;
    struct jm_rig rig;
    struct jm_series series;
    _Atomic(struct jm_profile *) profile;
    struct jm_ticker ticker;
    char *rewritten; /* the path of jm_report_every(), which changes only while the ticker stands */
    double rewritten_every;
} runtime = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* Guarded by the process lock. */
static char *chosen_columns;

static pthread_once_t setup_once = PTHREAD_ONCE_INIT;

/* The lock is not taken for a fork: discovery can hold it for seconds, and NVML may itself fork. */
static void start_child(void)
{
    pthread_mutex_init(&runtime.lock, NULL);
    runtime.finalised = runtime.exited = runtime.ticker.started = false;
    runtime.environment.every = 0;
    free(runtime.rewritten);
    runtime.rewritten = NULL;
}

static void report_at_exit(void);
static int start_interim_reports(void);

static void set_up(void)
{
    jm_fork_generation();
    pthread_atfork(NULL, NULL, start_child);
}

/* A mistake in the environment costs what it was meant for, and never the timing. */
static void note_start(int status)
{
    if (status == 0)
        return;
    jm_log("%s", jm_last_error());
    if (runtime.status == 0) {
        runtime.status = status;
        runtime.failure = strdup(jm_last_error());
    }
}

static int open_series(void)
{
    char *prefix = jm_path_expand(runtime.environment.series);
    int status = prefix ? jm_series_open(&runtime.series, prefix) : jm_out_of_memory();
    if (status != 0)
        jm_series_close(&runtime.series);
    free(prefix);
    return status;
}

static int check_output(const char *pattern)
{
    char *path = jm_path_expand(pattern);
    int status = path ? jm_report_check(path) : jm_out_of_memory();
    free(path);
    return status;
}

int jm_runtime_configure(struct jm_profile *profile)
{
    return runtime.environment.synchronise
               ? jm_profile_take_synchroniser(profile, &(struct jm_synchroniser){0})
               : 0;
}

/* Needs the lock. */
static struct jm_profile *global_profile(void)
{
    struct jm_profile *profile = runtime.profile;
    bool records = runtime.series.files[0].path && jm_rig_channels(&runtime.rig);
    struct jm_scene_options options = {.channels = JM_ALL_CHANNELS,
                                       .keeps_history = true,
                                       .recorder = records ? &runtime.series.recorder : NULL};
    if (profile || jm_profile_new(&profile, &runtime.rig, &options) != 0)
        return profile;
    note_start(jm_runtime_configure(profile));
    if (runtime.environment.most_calls > 0)
        note_start(jm_profile_log_calls(profile, runtime.environment.most_calls));
    runtime.profile = profile;
    return profile;
}

static void start(void)
{
    struct jm_machine_options options = jm_machine_options_from_environment();
    note_start(jm_environment_read(&runtime.environment));
    note_start(jm_rig_open(&runtime.rig, &options, &jm_real_time));
    note_start(jm_rig_start(&runtime.rig));
    int status = jm_columns_check(runtime.environment.columns);
    note_start(status);
    if (status != 0)
        jm_result_set(&runtime.environment.columns, NULL);
    if (runtime.environment.series)
        note_start(open_series());
    if (runtime.environment.output)
        note_start(check_output(runtime.environment.output));
    if (runtime.environment.output || runtime.environment.series)
        global_profile();
    note_start(start_interim_reports());
    /* After NVML has started, so that this runs before any exit handler of NVML's. */
    atexit(report_at_exit);
}

struct jm_rig *jm_runtime_rig(void)
{
    if (runtime.started)
        return &runtime.rig;
    int saved_errno = errno;
    pthread_once(&setup_once, set_up);
    pthread_mutex_lock(&runtime.lock);
    if (!runtime.started)
        start();
    runtime.started = true;
    pthread_mutex_unlock(&runtime.lock);
    errno = saved_errno;
    return &runtime.rig;
}

struct jm_profile *jm_runtime_profile(struct jm_profile *profile)
{
    if (!profile && !(profile = runtime.profile)) {
        jm_runtime_rig();
        pthread_mutex_lock(&runtime.lock);
        profile = global_profile();
        pthread_mutex_unlock(&runtime.lock);
    }
    return profile && jm_profile_adopt(profile) == 0 ? profile : NULL;
}

int jm_runtime_collect(struct jm_profile *profile, bool last, struct jm_result *result)
{
    int status = jm_profile_collect(profile, (struct jm_collection){.last = last}, result);
    if (status == 0)
        status = jm_strings_add(&result->subject, strdup(program_invocation_short_name));
    if (status == 0 && runtime.failure && !runtime.rig.failure)
        status = jm_result_warn(result, "%s.", runtime.failure);
    return status;
}

int jm_runtime_write(const struct jm_result *result, const char *path)
{
    char *columns = NULL;
    jm_process_lock();
    int status =
        jm_result_set(&columns, chosen_columns ? chosen_columns : runtime.environment.columns);
    jm_process_unlock();
    if (status == 0)
        status = jm_report_write(result, path, &(struct jm_report_options){columns});
    free(columns);
    return status;
}

int jm_report_columns(const char *columns)
{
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
    int status = path ? jm_runtime_write(result, path) : jm_out_of_memory();
    if (status != 0 && !result->is_unfinished) {
        char *failure = strdup(jm_last_error());
        jm_result_warn(result, "%s.", jm_last_error());
        jm_runtime_write(result, NULL);
        jm_error_set("%s", failure ? failure : "out of memory");
        free(failure);
    }
    free(path);
    return status;
}

static int close_series(struct jm_profile *profile)
{
    pthread_mutex_lock(&profile->estimating);
    int status = jm_series_close(&runtime.series);
    pthread_mutex_unlock(&profile->estimating);
    return status;
}

static int first_failure(int earlier, int later)
{
    return earlier != 0 ? earlier : later;
}

/* It runs on the ticker's thread, and must not take the lock. */
static void write_interim_reports(void *unused)
{
    const struct jm_environment *asked = &runtime.environment;
    struct jm_profile *profile = runtime.profile;
    struct jm_result result;
    (void)unused;
    jm_result_init(&result, JM_RESULT_PROFILE);
    result.is_unfinished = true;
    int status = profile ? jm_runtime_collect(profile, false, &result) : 0;
    if (profile && status == 0) {
        status = asked->every > 0 && asked->collector ? jm_hand_over(&result, asked->collector) : 0;
        status = first_failure(status, jm_result_advise(&result));
        status = first_failure(
            status, asked->every > 0 && asked->output ? write_output(&result, asked->output) : 0);
        status =
            first_failure(status, runtime.rewritten ? write_output(&result, runtime.rewritten) : 0);
    }
    if (status != 0)
        jm_log("%s", jm_last_error());
    jm_result_free(&result);
}

/* Needs the lock. */
static int start_interim_reports(void)
{
    const struct jm_environment *asked = &runtime.environment;
    double seconds = runtime.rewritten                   ? runtime.rewritten_every
                     : asked->output || asked->collector ? asked->every
                                                         : 0;
    return seconds > 0 ? jm_ticker_start(&runtime.ticker, seconds, write_interim_reports, NULL) : 0;
}

int jm_report_every(const char *path, double seconds)
{
    char *pattern = NULL;
    if (path && !(*path && seconds > 0 && seconds < 1e9))
        return jm_fail(EINVAL, "cannot rewrite \"%s\" every %g s: give a path, and a time above 0",
                       path, seconds);
    int status = jm_runtime_profile(NULL) ? jm_path_anchor(path, &pattern) : -ENOMEM;
    if (status != 0 || (pattern && (status = check_output(pattern)) != 0)) {
        free(pattern);
        return status;
    }
    pthread_mutex_lock(&runtime.lock);
    jm_ticker_stop(&runtime.ticker);
    free(runtime.rewritten);
    runtime.rewritten = pattern;
    runtime.rewritten_every = seconds;
    status = runtime.finalised || runtime.exited ? 0 : start_interim_reports();
    pthread_mutex_unlock(&runtime.lock);
    return status;
}

static int write_final_reports(bool exiting)
{
    const struct jm_environment *asked = &runtime.environment;
    bool forked = runtime.rig.generation != jm_fork_generation();
    bool writes =
        asked->output && (!(forked || runtime.is_worker) || jm_path_has_process_id(asked->output));
    bool sends = exiting && asked->collector && runtime.profile;
    bool records = !forked && runtime.series.files[0].path;
    bool rewrites = runtime.rewritten && !runtime.finalised;
    writes &= !runtime.finalised;
    if (!writes && !rewrites && !sends && !records)
        return 0;
    struct jm_profile *profile = global_profile();
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    int status = profile && jm_profile_adopt(profile) == 0
                     ? jm_runtime_collect(profile, records, &result)
                     : -ENOMEM;
    if (status == 0) {
        status = sends ? jm_hand_over(&result, asked->collector) : 0;
        status = first_failure(status, records ? close_series(profile) : 0);
        status = first_failure(status, jm_result_advise(&result));
        status = first_failure(status, writes ? write_output(&result, asked->output) : 0);
        status = first_failure(status, rewrites ? write_output(&result, runtime.rewritten) : 0);
    }
    jm_result_free(&result);
    return status;
}

static void report_at_exit(void)
{
    pthread_mutex_lock(&runtime.lock);
    jm_ticker_stop(&runtime.ticker);
    if (!runtime.exited && write_final_reports(true) != 0)
        jm_log("%s", jm_last_error());
    runtime.exited = true;
    jm_rig_pause(&runtime.rig, false);
    pthread_mutex_unlock(&runtime.lock);
}

void jm_private_end_worker(void)
{
    runtime.is_worker = true;
    if (runtime.started)
        report_at_exit();
}

int jm_init(void)
{
    if (!jm_runtime_profile(NULL))
        return -ENOMEM;
    pthread_mutex_lock(&runtime.lock);
    int status =
        runtime.finalised ? first_failure(jm_rig_start(&runtime.rig), start_interim_reports()) : 0;
    runtime.finalised = false;
    if (status == 0 && runtime.status != 0)
        status =
            jm_fail(-runtime.status, "%s", runtime.failure ? runtime.failure : "out of memory");
    pthread_mutex_unlock(&runtime.lock);
    return status;
}

int jm_finalize(void)
{
    if (!runtime.started)
        return 0;
    pthread_mutex_lock(&runtime.lock);
    jm_ticker_stop(&runtime.ticker);
    jm_rig_pause(&runtime.rig, true);
    int status = write_final_reports(false);
    runtime.finalised = true;
    pthread_mutex_unlock(&runtime.lock);
    return status;
}

const char *jm_version(void)
{
    return JOULEMARK_VERSION;
}
