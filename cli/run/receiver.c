#include "cli/run/receiver.h"

#include "cli/common/session.h"
#include "cli/run/scratch.h"
#include "format/wire.h"

#include <malloc.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <unistd.h>

/* As often as a profile with sensors is drained. */
static const double DRAIN_INTERVAL = 0.05;

/* Helpers, such as Python's fork server, often end just after the program that started them. */
static const double LONGEST_GRACE = 0.25, GRACE_STEP = 0.005;

int cli_receiver_open(struct cli_receiver *receiver, const struct cli_options *options,
                      const struct cli_collector *collector, cli_environment *environment)
{
    struct jm_machine_options machine = cli_machine_options(options);
    cli_scratch_remove_abandoned();
    *receiver = (struct cli_receiver){.directory = cli_scratch_make(CLI_SCRATCH_IN_MEMORY)};
    bool has_inbox = receiver->directory && jm_inbox_create(&receiver->inbox, receiver->directory,
                                                            jm_export_layout(), &machine) == 0;
    if (has_inbox)
        cli_scratch_note_other(receiver->directory, collector->directory);
    int status = cli_environment_set(environment, JM_COLLECT_VARIABLE, collector->directory);
    return status == 0 ? cli_environment_set(environment, JM_INBOX_VARIABLE,
                                             has_inbox ? receiver->directory : "")
                       : status;
}

/* Once it is mapped, its file is not needed, and so is not left behind if we are killed. */
static int take_segment(struct cli_receiver *receiver, const char *path)
{
    struct jm_import *import;
    int status = jm_import_open(&import, path, JM_READER_OF_RUN);
    if (status == 0) {
        if (import->root->readers & JM_READER_OF_ANSWERS &&
            (!jm_segment_has_owner(&import->segment) ||
             cli_answerers_add(&receiver->answerers, path) != 0))
            import->root->readers &= ~(uint32_t)JM_READER_OF_ANSWERS;
        import->root->is_imported = true;
        status = jm_profile_import(receiver->profile, import);
    }
    unlink(path);
    return status;
}

static void find_segments(void *arg)
{
    struct cli_receiver *receiver = arg;
    jm_strings paths = {0};
    uint32_t announced = receiver->inbox.page->announced;
    if (announced == receiver->seen)
        return;
    if (jm_sysfs_list(receiver->directory, JM_INBOX_SEGMENT, &paths) == 0)
        receiver->seen = announced;
    else
        jm_format_into(receiver->failure, sizeof receiver->failure, "cannot list %s",
                       receiver->directory);
    for (size_t i = 0; i < paths.count; i++) {
        if (take_segment(receiver, paths.at[i]) != 0)
            jm_format_into(receiver->failure, sizeof receiver->failure, "%s", jm_last_error());
    }
    jm_strings_free(&paths);
}

static void drain(void *profile)
{
    jm_profile_update(profile);
}

static void set_finder(struct cli_receiver *receiver, void (*find)(void *arg))
{
    pthread_mutex_lock(&receiver->profile->paths.lock);
    receiver->profile->find_imports = find;
    receiver->profile->find_arg = receiver;
    pthread_mutex_unlock(&receiver->profile->paths.lock);
}

/*
 * There is a thread for each process. By default each would reserve 72 MB for its stack and its own
 * arena of malloc(), which soon meets `ulimit -v`. This stack is glibc's own choice where there is
 * no limit, so a vendor's threads can do with it too.
 */
static void spare_address_space(void)
{
    enum { STACK = 2 << 20, ARENAS = 2 };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK);
    pthread_setattr_default_np(&attributes);
    pthread_attr_destroy(&attributes);
#ifdef M_ARENA_MAX
    mallopt(M_ARENA_MAX, ARENAS);
#endif
}

void cli_receiver_start(struct cli_receiver *receiver, struct jm_profile *profile)
{
    struct rlimit files;
    if (!receiver->inbox.page)
        return;
    /* Each process takes two descriptors here. The child, which exists already, keeps its limit. */
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    spare_address_space();
    receiver->profile = profile;
    cli_answerers_init(&receiver->answerers, profile->session);
    set_finder(receiver, find_segments);
    if (!profile->has_energy)
        return;
    jm_inbox_offer(&receiver->inbox, &profile->session->machine,
                   jm_session_channels(profile->session));
    receiver->inbox.page->shortest_listed =
        jm_drain_shortest_listed(1, jm_instant_now().seconds_per_tick);
}

int cli_receiver_keep_draining(struct cli_receiver *receiver)
{
    return receiver->profile && !receiver->profile->has_energy
               ? jm_ticker_start(&receiver->ticker, DRAIN_INTERVAL, drain, receiver->profile)
               : 0;
}

struct jm_lifetimes cli_receiver_lifetimes(const struct cli_receiver *receiver)
{
    return receiver->profile ? jm_profile_imported_lifetimes(receiver->profile)
                             : (struct jm_lifetimes){0};
}

int cli_receiver_conclude(struct cli_receiver *receiver, struct jm_result *result)
{
    struct jm_profile *profile = receiver->profile;
    if (!profile)
        return 0;
    for (double end = jm_now() + LONGEST_GRACE;
         jm_inbox_has_members(&receiver->inbox) && jm_now() < end;)
        jm_sleep_until(jm_now() + GRACE_STEP);
    pthread_mutex_lock(&profile->estimating);
    pthread_mutex_lock(&profile->paths.lock);
    jm_profile_drain(profile);
    bool has_later_edges = profile->last_imported_edge > profile->collected_until;
    int status =
        *receiver->failure
            ? jm_result_warn(result, "the regions of one or more processes are missing: %s.",
                             receiver->failure)
            : 0;
    pthread_mutex_unlock(&profile->paths.lock);
    jm_profile_estimate(profile);
    pthread_mutex_unlock(&profile->estimating);
    if (status == 0 && (has_later_edges || jm_inbox_has_members(&receiver->inbox)))
        status = jm_result_warn(
            result,
            "a process that uses joulemark outlived the command, so its regions are counted "
            "only until the command ended. Make the command wait for it.");
    int32_t owed = receiver->inbox.page->owed;
    if (status == 0 && owed > 0)
        status = jm_result_warn(
            result,
            "the regions of %d process%s are missing or unfinished. Some processes hand them over "
            "only "
            "when they call exit(): those that merge profiles or reset them often, estimate their "
            "energy, change their user or find /dev/shm full.",
            (int)owed, owed > 1 ? "es" : "");
    return status;
}

void cli_receiver_close(struct cli_receiver *receiver)
{
    jm_ticker_stop(&receiver->ticker);
    if (receiver->profile)
        set_finder(receiver, NULL);
    cli_answerers_stop(&receiver->answerers);
    jm_inbox_end(&receiver->inbox);
    cli_scratch_remove(receiver->directory);
}
