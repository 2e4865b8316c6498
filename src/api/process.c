#include "api/process.h"

#include "api/copies.h"
#include "api/output_path.h"
#include "api/tracer.h"
#include "profile/teams.h"

#include <stdlib.h>

struct jm_process jm_process = {.lock = PTHREAD_MUTEX_INITIALIZER};

bool jm_process_is_forked(void)
{
    return jm_process.started && jm_process.generation != jm_fork_generation();
}

void jm_process_note_start(int status)
{
    if (status == 0)
        return;
    jm_log("%s", jm_last_error());
    if (jm_process.status == 0) {
        jm_process.status = status;
        jm_process.failure = strdup(jm_last_error());
    }
}

int jm_process_configure(struct jm_profile *profile)
{
    if (jm_process.environment.follows_openmp)
        jm_teams_find_runtime(&profile->hooks.openmp);
    return jm_process.environment.synchronise
               ? jm_profile_take_synchroniser(profile, &(struct jm_synchroniser){0})
               : 0;
}

struct jm_profile *jm_global_profile(void)
{
    struct jm_profile *profile = jm_process.profile;
    bool records = jm_process.series.files[0].path && jm_session_channels(&jm_process.session);
    struct jm_measurement_options options = {.channels = JM_ALL_CHANNELS,
                                             .keeps_history = true,
                                             .recorder =
                                                 records ? &jm_process.series.recorder : NULL};
    struct jm_session *session = jm_process.samples ? &jm_process.session : &jm_process.no_sensors;
    if (profile || jm_profile_new(&profile, session, &options) != 0)
        return profile;
    if (jm_process.has_looked)
        jm_profile_meet_session(profile, &jm_process.session);
    profile->hooks.most_calls = jm_process.environment.most_calls; /* so that a segment has room */
    if (jm_process.inbox.page) {
        const char *output = jm_process.environment.output;
        bool forks_may_ask = output && jm_path_has(output, 'p'), is_forked = jm_process_is_forked();
        jm_profile_export(profile, &jm_process.inbox, jm_process.hands_over && !is_forked,
                          is_forked ? forks_may_ask : !profile->has_energy, forks_may_ask);
    }
    jm_process_note_start(jm_process_configure(profile));
    if (jm_process.environment.most_calls > 0)
        jm_process_note_start(jm_profile_log_calls(profile, jm_process.environment.most_calls));
    jm_process.profile = profile;
    return profile;
}

struct jm_export *jm_process_export(void)
{
    struct jm_profile *profile = jm_process.profile;
    return profile && profile->generation == jm_fork_generation() ? &profile->export : NULL;
}

int jm_process_collect(struct jm_profile *profile, bool last, struct jm_result *result)
{
    if (profile == jm_process.profile)
        jm_tracer_flush(false);
    int status = jm_profile_collect(profile, (struct jm_collection){.last = last}, result);
    if (status == 0)
        status = jm_strings_add(&result->subject, strdup(program_invocation_short_name));
    if (status == 0 && jm_process.failure && !jm_process.session.failure)
        status = jm_result_warn(result, "%s.", jm_process.failure);
    /* In a forked child the loader's lock may never be released. */
    unsigned copies =
        profile == jm_process.profile && !jm_process_is_forked() ? jm_copy_count() : 1;
    if (status == 0 && copies > 1)
        status = jm_result_warn(
            result,
            "this process holds %u copies of joulemark, and each reports only its own regions. The "
            "second copy adds \".copy2\" to the names of its files, and so on. To get one report, "
            "link every part of the program with the shared library.",
            copies);
    return status;
}
