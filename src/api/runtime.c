#include "api/runtime.h"

#include "api/private.h"
#include "report/columns.h"
#include "api/outputs.h"

#include <stdlib.h>

static pthread_once_t setup_once = PTHREAD_ONCE_INIT;

/* The lock is not taken for a fork: discovery can hold it for seconds, and NVML may itself fork. */
static void start_child(void)
{
    pthread_mutex_init(&jm_process.lock, NULL);
    jm_process.finalised = jm_process.exited = jm_process.ticker.started = false;
    jm_process.environment.every = 0;
    free(jm_process.rewritten);
    jm_process.rewritten = NULL;
}

static void report_at_exit(void);

static void set_up(void)
{
    jm_fork_generation();
    pthread_atfork(NULL, NULL, start_child);
}

static int open_series(void)
{
    char *prefix = jm_path_expand(jm_process.environment.series);
    int status = prefix ? jm_series_open(&jm_process.series, prefix) : jm_out_of_memory();
    if (status != 0)
        jm_series_close(&jm_process.series);
    free(prefix);
    return status;
}

static void start(void)
{
    struct jm_machine_options options = jm_machine_options_from_environment();
    jm_process_note_start(jm_environment_read(&jm_process.environment));
    jm_process_note_start(jm_session_open(&jm_process.session, &options, &jm_real_time));
    jm_process_note_start(jm_session_start(&jm_process.session));
    int status = jm_columns_check(jm_process.environment.columns);
    jm_process_note_start(status);
    if (status != 0)
        jm_result_set(&jm_process.environment.columns, NULL);
    if (jm_process.environment.series)
        jm_process_note_start(open_series());
    if (jm_process.environment.output)
        jm_process_note_start(jm_outputs_check(jm_process.environment.output));
    if (jm_process.environment.output || jm_process.environment.series)
        jm_global_profile();
    jm_process_note_start(jm_outputs_start_interim());
    /* After NVML has started, so that this runs before any exit handler of NVML's. */
    atexit(report_at_exit);
}

struct jm_session *jm_runtime_session(void)
{
    if (jm_process.started)
        return &jm_process.session;
    int saved_errno = errno;
    pthread_once(&setup_once, set_up);
    pthread_mutex_lock(&jm_process.lock);
    if (!jm_process.started)
        start();
    jm_process.started = true;
    pthread_mutex_unlock(&jm_process.lock);
    errno = saved_errno;
    return &jm_process.session;
}

struct jm_profile *jm_runtime_profile(struct jm_profile *profile)
{
    if (!profile && !(profile = jm_process.profile)) {
        jm_runtime_session();
        pthread_mutex_lock(&jm_process.lock);
        profile = jm_global_profile();
        pthread_mutex_unlock(&jm_process.lock);
    }
    return profile && jm_profile_adopt(profile) == 0 ? profile : NULL;
}

static void report_at_exit(void)
{
    pthread_mutex_lock(&jm_process.lock);
    jm_ticker_stop(&jm_process.ticker);
    if (!jm_process.exited && jm_outputs_write_final(true) != 0)
        jm_log("%s", jm_last_error());
    jm_process.exited = true;
    jm_session_pause(&jm_process.session, false);
    pthread_mutex_unlock(&jm_process.lock);
}

void jm_private_end_worker(void)
{
    jm_process.is_worker = true;
    if (jm_process.started)
        report_at_exit();
}

int jm_init(void)
{
    if (!jm_runtime_profile(NULL))
        return -ENOMEM;
    pthread_mutex_lock(&jm_process.lock);
    int status = jm_process.finalised ? first_failure(jm_session_start(&jm_process.session),
                                                      jm_outputs_start_interim())
                                      : 0;
    jm_process.finalised = false;
    if (status == 0 && jm_process.status != 0)
        status = jm_fail(-jm_process.status, "%s",
                         jm_process.failure ? jm_process.failure : "out of memory");
    pthread_mutex_unlock(&jm_process.lock);
    return status;
}

int jm_finalize(void)
{
    if (!jm_process.started)
        return 0;
    pthread_mutex_lock(&jm_process.lock);
    jm_ticker_stop(&jm_process.ticker);
    jm_session_pause(&jm_process.session, true);
    int status = jm_outputs_write_final(false);
    jm_process.finalised = true;
    pthread_mutex_unlock(&jm_process.lock);
    return status;
}

int jm_report_every(const char *path, double seconds)
{
    char *pattern = NULL;
    if (path && !(*path && seconds > 0 && seconds < 1e9))
        return jm_fail(EINVAL, "cannot rewrite \"%s\" every %g s: give a path, and a time above 0",
                       path, seconds);
    int status = jm_runtime_profile(NULL) ? jm_path_anchor(path, &pattern) : -ENOMEM;
    if (status != 0 || (pattern && (status = jm_outputs_check(pattern)) != 0)) {
        free(pattern);
        return status;
    }
    pthread_mutex_lock(&jm_process.lock);
    jm_ticker_stop(&jm_process.ticker);
    free(jm_process.rewritten);
    jm_process.rewritten = pattern;
    jm_process.rewritten_every = seconds;
    status = jm_process.finalised || jm_process.exited ? 0 : jm_outputs_start_interim();
    pthread_mutex_unlock(&jm_process.lock);
    return status;
}

const char *jm_version(void)
{
    return JOULEMARK_VERSION;
}
