#include "cli/run/region.h"

#include "base/thread.h"
#include "cli/common/child.h"
#include "cli/common/outputs.h"
#include "cli/common/status.h"
#include "cli/run/steps.h"
#include "profile/profile.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct step {
    struct cli_child child;
    struct cli_steps steps;
    struct jm_inbox inbox;
    struct jm_session no_sensors;
    struct jm_profile *profile;
    int ended[2]; /* a pipe, which is closed once the child has ended */
};

int cli_region_take_name(void *field, struct cli_argument *argument)
{
    *(const char **)field = argument->text;
    return *argument->text && strlen(argument->text) < CLI_STEP_NAME_SIZE
               ? 0
               : jm_fail(EINVAL, "%s: give a name of 1 to %d bytes", argument->option,
                         CLI_STEP_NAME_SIZE - 1);
}

/* A shell may have kept the variable of a run that has ended. It is empty if a run has no inbox. */
bool cli_region_is_under_run(void)
{
    const char *directory = getenv(JM_INBOX_VARIABLE);
    return directory && (!*directory || access(directory, F_OK) == 0 || errno != ENOENT);
}

char **cli_region_words(const char *name, char **argv)
{
    const char *const first[] = {"/proc/self/exe", "run", "--region", name, "--"};
    size_t count = 0;
    while (argv[count])
        count++;
    char **words = calloc(JM_COUNT_OF(first) + count + 1, sizeof *words);
    if (words) {
        memcpy(words, first, sizeof first);
        memcpy(&words[JM_COUNT_OF(first)], argv, count * sizeof *argv);
    }
    return words;
}

static int open_lane(struct step *step, struct jm_lane **lane)
{
    size_t calls;
    step->no_sensors = (struct jm_session){
        .clock = &jm_real_time, .generation = jm_fork_generation(), .paused_at = INFINITY};
    int status = cli_calls_to_record(&(struct cli_options){0}, &calls);
    if (status != 0 || (status = jm_profile_new(&step->profile, &step->no_sensors, NULL)) != 0)
        return status;
    step->profile->hooks.most_calls = calls; /* so that the segment has room */
    jm_profile_export(step->profile, &step->inbox, false, false, false);
    if (!jm_export_is_live(&step->profile->export))
        return jm_fail(ENOSPC, "no memory could be shared with `joulemark run`");
    if (calls > 0 && (status = jm_profile_log_calls(step->profile, calls)) != 0)
        return status;
    return (*lane = jm_profile_lane(step->profile)) ? 0 : -ENOMEM;
}

static void *wait_for_child(void *arg)
{
    struct step *step = arg;
    cli_child_wait(&step->child, INFINITY);
    close(step->ended[1]);
    return NULL;
}

/* A lane belongs to one thread, so this one marks the inner steps while another relays signals. */
static void serve_while_it_runs(struct step *step)
{
    pthread_t waiter;
    if (pipe2(step->ended, O_CLOEXEC) != 0)
        return;
    if (jm_thread_start(&waiter, JM_THREAD_NAME, wait_for_child, step) == 0) {
        cli_steps_serve(&step->steps, step->ended[0]);
        pthread_join(waiter, NULL);
    } else {
        close(step->ended[1]);
    }
    close(step->ended[0]);
}

/* A script's step matters more than its region, so it runs whatever fails here. */
static void warn_unmarked(const char *name)
{
    cli_fail(0, "the region \"%s\" is not marked: %s.", name, jm_last_error());
}

static int join_run(struct step *step, const char *name)
{
    const char *directory = getenv(JM_INBOX_VARIABLE);
    if (!directory || !*directory || !jm_inbox_join(&step->inbox, directory, jm_export_layout()))
        return jm_fail(EACCES,
                       "this process cannot share memory with the outer `joulemark run`. "
                       "Run both as one user, on one computer, with one version of joulemark");
    if (jm_inbox_run_state(&step->inbox) == JM_RUN_HAS_GONE)
        return jm_fail(ESRCH, "the outer `joulemark run` has ended");
    return cli_steps_open(&step->steps, directory, name, &step->child.environment);
}

static int run_step(struct step *step, const char *name, char **argv)
{
    struct jm_lane *lane = NULL;
    int marking = join_run(step, name);
    if (cli_child_open(&step->child, &(struct cli_options){0}, argv) != 0)
        return cli_pass_on(CLI_RUN_FAILED);
    bool has_lane = marking == 0 && cli_steps_need_lane(&step->steps);
    if (has_lane && (marking = open_lane(step, &lane)) == 0)
        marking = cli_steps_begin(&step->steps, lane);
    if (marking != 0)
        warn_unmarked(name);
    if (cli_child_start(&step->child) != 0)
        return cli_pass_on(step->child.status);
    if (has_lane && marking == 0)
        serve_while_it_runs(step);
    /* Inner steps must not wait for an answer that nobody gives. */
    cli_steps_stop_listening(&step->steps);
    if (step->child.state == CLI_CHILD_RUNNING)
        cli_child_wait(&step->child, INFINITY);
    return step->child.status;
}

/* A shell goes on with its script after Ctrl-C, unless the step itself died of that signal. */
static void die_as_child_did(const struct cli_child *child)
{
    sigset_t only;
    if (child->interrupted_by == 0 || child->interrupted_by == SIGQUIT ||
        child->status != 128 + child->interrupted_by)
        return;
    sigemptyset(&only);
    sigaddset(&only, child->interrupted_by);
    raise(child->interrupted_by);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
}

int cli_region_run(const char *name, const struct cli_options *options, char **argv)
{
    static struct step step = {.steps = CLI_NO_STEPS};
    if (options->outputs.count > 0 || options->series || options->required || options->channels ||
        options->estimates || options->watts_per_core || options->counters.list || options->bands)
        cli_fail(0,
                 "\"%s\" is a region of an outer run, so its other options have no effect. Give "
                 "them to that run.",
                 name);
    int status = run_step(&step, name, argv);
    cli_steps_close(&step.steps);
    cli_child_close(&step.child);
    if (step.profile)
        jm_export_note_exit(&step.profile->export);
    die_as_child_did(&step.child);
    return status;
}
