#include "api/runtime.h"

#include "api/entry.h"
#include "api/output_path.h"
#include "api/outputs.h"
#include "api/private.h"
#include "api/tracer.h"
#include "base/last_thread.h"
#include "base/thread.h"
#include "report/columns.h"
#include "sources/source.h"

#include <stdlib.h>

/* The lock is not taken for a fork: discovery can hold it for seconds, and NVML may itself fork. */
static void start_child(void)
{
    JM_GUARD;
    pthread_mutex_init(&jm_process.lock, NULL);
    jm_process.finalised = jm_process.ticker.started = false;
    jm_process.exit_stage = JM_RUNNING;
    jm_process.reports_under_way = 0;
    jm_process.environment.every = 0;
    free(jm_process.rewritten);
    jm_process.rewritten = NULL;
}

/* The first priority that is free: a static copy comes before its program's constructors. */
enum { FIRST_AND_LAST = 101 };

/* At load, so that `run` is still within reach after the program has changed its user. */
static void join_run(void)
{
    const char *directory = secure_getenv(JM_INBOX_VARIABLE);
    if (directory && *directory && !jm_process.inbox.page)
        jm_inbox_join(&jm_process.inbox, directory, jm_export_layout());
}

__attribute__((constructor(FIRST_AND_LAST))) static void note_load(void)
{
    JM_GUARD;
    jm_export_prepare_for_forks();
    join_run();
    jm_environment_note_load();
    jm_last_thread_set_up();
    pthread_atfork(NULL, NULL, jm_last_thread_set_up);
}

static void report_at_exit(void);

static pthread_once_t setup_once = PTHREAD_ONCE_INIT;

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

/* These two need the lock. */
static void look_for_sensors(void)
{
    struct jm_machine_options options = jm_machine_options_from_environment();
    struct jm_vendor_scope scope;
    if (jm_process.has_looked)
        return;
    jm_process.has_looked = true;
    jm_vendor_scope_begin(&scope);
    int status = jm_session_open(&jm_process.session, &options, &jm_real_time);
    jm_vendor_scope_end(&scope);
    jm_process_note_start(status);
    if (jm_process.profile && jm_profile_adopt(jm_process.profile) == 0)
        jm_profile_meet_session(jm_process.profile, &jm_process.session);
    /* Again after NVML has started, so that this runs before any exit handler of NVML's. */
    if (jm_process.started)
        atexit(report_at_exit);
}

static void start_sampling(void)
{
    look_for_sensors();
    if (!jm_process.samples)
        jm_process_note_start(jm_session_start(&jm_process.session));
    jm_process.samples = true;
    jm_last_thread_watch();
}

/*
 * From outside, CPU time shows up to a tick late, which would move a short call's energy into what
 * follows it. So a process makes its own estimate, unless that only stands beside a measured total.
 */
static bool makes_own_estimate(const struct jm_inbox *inbox,
                               const struct jm_machine_options *options)
{
    return jm_asks_for_estimate(options) &&
           (!inbox->page->estimates_beside || options->watts_per_core ||
            jm_inbox_has_other_channels(inbox, options));
}

/* `run` samples for a process unless that is known to want figures of its own, or other sensors. */
static void choose_sampling(void)
{
    const struct jm_machine_options options = jm_machine_options_from_environment();
    const struct jm_inbox *inbox = &jm_process.inbox;
    const struct jm_environment *asked = &jm_process.environment;
    jm_process.hands_over = !inbox->page || makes_own_estimate(inbox, &options);
    if (jm_process.hands_over || !inbox->page->has_energy || inbox->page->has_ended ||
        asked->output || asked->series || jm_inbox_has_other_channels(inbox, &options))
        start_sampling();
    if (jm_process.samples || !jm_inbox_has_other_devices(inbox, &options))
        return;
    look_for_sensors();
    if (!jm_inbox_covers(inbox, &jm_process.session.machine))
        start_sampling();
}

static void start(void)
{
    jm_process.generation = jm_fork_generation();
    jm_process.no_sensors = (struct jm_session){
        .clock = &jm_real_time, .generation = jm_process.generation, .paused_at = INFINITY};
    jm_process_note_start(jm_environment_read(&jm_process.environment));
    join_run();
    choose_sampling();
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
    if (jm_process.environment.traces_kernels && jm_global_profile())
        jm_process_note_start(jm_tracer_start(jm_process.profile));
    jm_process_note_start(jm_outputs_start_interim());
    jm_last_thread_watch();
    /* After NVML has started, so that this runs before any exit handler of NVML's. */
    atexit(report_at_exit);
}

/* Starts the library if need be, and then takes `step` under the lock. */
static void start_and(void (*step)(void))
{
    pthread_once(&setup_once, set_up);
    pthread_mutex_lock(&jm_process.lock);
    if (!jm_process.started)
        start();
    jm_process.started = true;
    step();
    pthread_mutex_unlock(&jm_process.lock);
}

struct jm_session *jm_runtime_session(void)
{
    if (!jm_process.samples || !jm_process.started)
        start_and(start_sampling);
    return &jm_process.session;
}

static void start_estimate(void)
{
    struct jm_machine_options options = jm_machine_options_from_environment();
    if (jm_process.has_estimate)
        return;
    options.channels = jm_kind_name(JM_KIND_ESTIMATE);
    options.estimate = "1";
    options.job = 0;
    jm_process.has_estimate = true;
    /* A failure stays in the session, and the meter reports it. */
    if (jm_session_open(&jm_process.estimate, &options, &jm_real_time) == 0)
        jm_process_note_start(jm_session_start(&jm_process.estimate));
    jm_last_thread_watch();
}

struct jm_session *jm_runtime_session_for(const char *what)
{
    if (!what || strcmp(what, jm_kind_name(JM_KIND_ESTIMATE)) != 0 ||
        jm_machine_find(&jm_runtime_sensors()->machine, JM_KIND_ESTIMATE, 0))
        return jm_runtime_session();
    start_and(start_estimate);
    return &jm_process.estimate;
}

const struct jm_session *jm_runtime_sensors(void)
{
    if (!jm_process.samples || !jm_process.started)
        start_and(look_for_sensors);
    return &jm_process.session;
}

/* `run` cannot sample for a process that found no room for its segment. */
static void make_global_profile(void)
{
    bool is_new = !jm_process.profile;
    struct jm_profile *profile = jm_global_profile();
    if (is_new && profile && profile->export.owes && !jm_process.samples) {
        start_sampling();
        jm_process_note_start(jm_profile_clear(profile, &jm_process.session));
    }
}

static void restart_interim(void)
{
    if (!jm_process.ticker.started && !jm_process.finalised && jm_process.exit_stage == JM_RUNNING)
        jm_process_note_start(jm_outputs_start_interim());
    jm_last_thread_watch();
}

int jm_runtime_reset(struct jm_profile *profile)
{
    if (!profile->inbox || jm_export_can_reset(&profile->export))
        return jm_profile_clear(profile, profile->session);
    int status = jm_profile_clear(profile, jm_runtime_session());
    start_and(restart_interim);
    return status;
}

struct jm_profile *jm_runtime_profile(struct jm_profile *profile)
{
    if (!profile && !(profile = jm_process.profile)) {
        start_and(make_global_profile);
        profile = jm_process.profile;
    }
    return profile && jm_profile_adopt(profile) == 0 ? profile : NULL;
}

/* Its exit handlers come after ours, and it must not be called while they run. */
static bool uses_nvml(void)
{
    JM_FOR_EACH_CHANNEL (c, jm_session_channels(&jm_process.session)) {
        if (jm_process.session.machine.channels.at[c].source == &jm_nvml_source)
            return true;
    }
    return false;
}

static void advance_exit(enum jm_exit_stage next)
{
    jm_tracer_flush(true);
    pthread_mutex_lock(&jm_process.lock);
    enum jm_exit_stage stage = jm_process.exit_stage;
    if ((stage == JM_RUNNING || stage == JM_WORKING_LATE) && jm_process_export())
        jm_export_note_exit(jm_process_export());
    jm_ticker_stop(&jm_process.ticker);
    if ((stage == JM_RUNNING || stage == JM_WORKING_LATE) && jm_outputs_write_final(true) != 0)
        jm_log("%s", jm_last_error());
    if (next == JM_ENDED && stage != JM_ENDED && jm_outputs_hand_over_laps() != 0)
        jm_log("%s", jm_last_error());
    if (jm_process.samples && (next == JM_ENDED || uses_nvml()))
        jm_session_pause(&jm_process.session, false);
    if (next == JM_ENDED)
        jm_session_pause(&jm_process.estimate, false);
    jm_process.exit_stage = stage == JM_ENDED ? stage : next;
    pthread_mutex_unlock(&jm_process.lock);
}

/* An exit from inside the library can take no lock, not even malloc's. */
static bool gives_up_exit(void)
{
    if (!jm_is_inside_library())
        return false;
    jm_threads_halt();
    if (atomic_exchange(&jm_process.exit_stage, JM_ENDED) != JM_ENDED)
        jm_outputs_tell_of_loss();
    return true;
}

/*
 * The report does not wait for the exit handlers and destructors that come after this one: they may
 * crash or call _exit(), and NVML's are among them.
 */
static void report_at_exit(void)
{
    if (gives_up_exit())
        return;
    JM_GUARD;
    advance_exit(JM_REPORTED);
    /* The callback's argument may be the next thing to be destroyed. */
    jm_log_set(NULL, NULL);
    /* So this thread's next edge comes to jm_runtime_note_regions(). */
    jm_global_lane = NULL;
}

void jm_runtime_note_regions(void)
{
    if (jm_process.exit_stage != JM_REPORTED)
        return;
    pthread_mutex_lock(&jm_process.lock);
    if (jm_process.exit_stage == JM_REPORTED) {
        jm_process.exit_stage = JM_WORKING_LATE;
        if (jm_process.samples && !jm_process.finalised)
            jm_process_note_start(jm_session_start(&jm_process.session));
    }
    pthread_mutex_unlock(&jm_process.lock);
}

/* It runs after the destructors and exit handlers of whatever is linked with the library. */
__attribute__((destructor(FIRST_AND_LAST))) static void report_at_unload(void)
{
    if (gives_up_exit())
        return;
    JM_GUARD;
    if (jm_process.started)
        advance_exit(JM_ENDED);
    jm_last_thread_tear_down();
}

void jm_private_end_worker(void)
{
    JM_ENTRY_OR_RETURN();
    jm_process.is_worker = true;
    if (jm_process.started)
        advance_exit(JM_ENDED);
}

int jm_init(void)
{
    JM_ENTRY;
    if (!jm_runtime_profile(NULL))
        return -ENOMEM;
    pthread_mutex_lock(&jm_process.lock);
    int status = jm_process.finalised
                     ? first_failure(jm_process.samples ? jm_session_start(&jm_process.session) : 0,
                                     jm_outputs_start_interim())
                     : 0;
    if (jm_process.finalised)
        status = first_failure(status, jm_session_start(&jm_process.estimate));
    jm_process.finalised = false;
    jm_last_thread_watch();
    if (status == 0 && jm_process.status != 0)
        status = jm_fail(-jm_process.status, "%s",
                         jm_process.failure ? jm_process.failure : "out of memory");
    pthread_mutex_unlock(&jm_process.lock);
    return status;
}

int jm_private_check_estimate(void)
{
    JM_ENTRY;
    const struct jm_machine *machine = &jm_runtime_sensors()->machine;
    if (!(machine->kinds & JM_KIND_BIT(JM_KIND_ESTIMATE)))
        return jm_fail(EINVAL, "JOULEMARK_CHANNELS leaves out the estimate");
    return (jm_process.hands_over || jm_process.inbox.page->estimates_beside) &&
                   jm_machine_find(machine, JM_KIND_ESTIMATE, 0)
               ? 0
               : jm_fail(EALREADY, "ask for the estimate before the first region or meter");
}

int jm_finalize(void)
{
    JM_ENTRY;
    if (!jm_process.started)
        return 0;
    pthread_mutex_lock(&jm_process.lock);
    jm_ticker_stop(&jm_process.ticker);
    if (jm_process.samples)
        jm_session_pause(&jm_process.session, true);
    jm_session_pause(&jm_process.estimate, true);
    int status = jm_outputs_write_final(false);
    jm_process.finalised = true;
    pthread_mutex_unlock(&jm_process.lock);
    return status;
}

int jm_trace_kernels(void)
{
    JM_ENTRY;
    struct jm_profile *profile = jm_runtime_profile(NULL);
    return profile ? jm_tracer_start(profile) : -ENOMEM;
}

int jm_report_every(const char *path, double seconds)
{
    JM_ENTRY;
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
    status = jm_process.finalised || jm_process.exit_stage != JM_RUNNING
                 ? 0
                 : jm_outputs_start_interim();
    jm_last_thread_watch();
    pthread_mutex_unlock(&jm_process.lock);
    return status;
}

const char *jm_version(void)
{
    return JOULEMARK_VERSION;
}
