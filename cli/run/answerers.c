#include "cli/run/answerers.h"

#include "base/number.h"
#include "base/thread.h"
#include "format/wire.h"
#include "profile/collect.h"

#include <stdlib.h>

/* Most processes never ask. Nothing is fitted for one that also ends within this many seconds. */
static const double HOLDBACK = 20;

/* A question waits this long at most, which is less than a GPU's sensor takes anyway. */
static const double LONGEST_SLEEP = 0.05;

/* A process that has just asked is likely to ask again, and is then kept waiting less. */
static const double SHORT_SLEEP = 0.002, ALERT_SECONDS = 2;

struct answerer {
    struct cli_answerers *all;
    struct jm_import *import;
    char *answer_path;
};

static int answer(const struct answerer *answerer, struct jm_profile *profile, uint64_t asked_at)
{
    struct jm_instant now = jm_instant_now();
    struct jm_collection how = {
        .earlier_by = asked_at < now.ticks ? now.time - jm_instant_at(now, asked_at).time : 0};
    struct jm_result result;
    jm_result_init(&result, JM_RESULT_PROFILE);
    int status = jm_profile_collect(profile, how, &result);
    if (status == 0)
        status = jm_wire_save(&result, answerer->answer_path);
    jm_result_free(&result);
    return status;
}

/* Returns false if the run has ended. */
static bool sleep_until(struct cli_answerers *all, double time)
{
    struct timespec due = jm_timespec(time);
    pthread_mutex_lock(&all->lock);
    while (!all->must_stop && pthread_cond_timedwait(&all->changed, &all->lock, &due) == 0)
        continue;
    bool goes_on = !all->must_stop;
    pthread_mutex_unlock(&all->lock);
    return goes_on;
}

static void serve(const struct answerer *answerer, struct jm_profile *profile)
{
    const struct jm_import *import = answerer->import;
    struct jm_export_root *root = import->root;
    double due = 0, alert_until = 0;
    while (sleep_until(
               answerer->all,
               jm_min(due, jm_now() + (jm_now() < alert_until ? SHORT_SLEEP : LONGEST_SLEEP))) &&
           jm_segment_has_owner(&import->segment) && !root->is_withdrawn) {
        uint64_t asked_at = root->asked_at;
        if (asked_at != root->answered_at) {
            if (answer(answerer, profile, asked_at) != 0)
                return;
            root->answered_at = asked_at;
            alert_until = jm_now() + ALERT_SECONDS;
        }
        if (jm_now() >= due)
            due = jm_profile_update(profile);
    }
}

static void count(struct cli_answerers *all, bool has_begun)
{
    pthread_mutex_lock(&all->lock);
    all->running = has_begun ? all->running + 1 : all->running - 1;
    if (all->running == 0)
        pthread_cond_broadcast(&all->changed);
    pthread_mutex_unlock(&all->lock);
}

static void *work(void *arg)
{
    struct answerer answerer = *(struct answerer *)arg;
    struct jm_profile *profile = NULL;
    free(arg);
    if (jm_profile_new_of(&profile, answerer.all->session, answerer.import, HOLDBACK) == 0)
        serve(&answerer, profile);
    jm_profile_free(profile);
    free(answerer.answer_path);
    count(answerer.all, false);
    return NULL;
}

void cli_answerers_init(struct cli_answerers *answerers, struct jm_session *session)
{
    *answerers = (struct cli_answerers){.session = session};
    pthread_mutex_init(&answerers->lock, NULL);
    jm_condition_init(&answerers->changed);
}

int cli_answerers_add(struct cli_answerers *answerers, const char *path)
{
    pthread_t thread;
    struct answerer *answerer = calloc(1, sizeof *answerer);
    if (!answerer)
        return jm_out_of_memory();
    *answerer = (struct answerer){answerers, NULL, jm_export_answer_path(path)};
    int status = answerer->answer_path
                     ? jm_import_open(&answerer->import, path, JM_READER_OF_ANSWERS)
                     : jm_out_of_memory();
    count(answerers, true);
    if (status == 0 && (status = jm_thread_start(&thread, JM_THREAD_NAME, work, answerer)) == 0) {
        pthread_detach(thread);
        return 0;
    }
    count(answerers, false);
    jm_import_free(answerer->import);
    free(answerer->answer_path);
    free(answerer);
    return status;
}

void cli_answerers_stop(struct cli_answerers *answerers)
{
    if (!answerers->session)
        return;
    pthread_mutex_lock(&answerers->lock);
    answerers->must_stop = true;
    pthread_cond_broadcast(&answerers->changed);
    while (answerers->running > 0)
        pthread_cond_wait(&answerers->changed, &answerers->lock);
    pthread_mutex_unlock(&answerers->lock);
}
