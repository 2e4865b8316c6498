#include "cli/run/collector.h"

#include "base/number.h"
#include "format/wire.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>

#include <unistd.h>

/* What a process may still need after its report, to release a GPU and end. */
static const double LONGEST_TEARDOWN = 0.5;

void cli_collector_open(struct cli_collector *collector)
{
    const char *places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    *collector = (struct cli_collector){0};
    for (size_t i = 0; i < JM_COUNT_OF(places) && !collector->directory; i++) {
        char *path =
            places[i] && *places[i] == '/' ? jm_format("%s/joulemark-XXXXXX", places[i]) : NULL;
        if (path && mkdtemp(path))
            collector->directory = path;
        else
            free(path);
    }
    if (collector->directory)
        setenv(JM_COLLECT_VARIABLE, collector->directory, 1);
    else
        collector->failure = strdup("no temporary directory could be made");
}

static void forget_profiles(struct cli_collector *collector)
{
    for (size_t i = 0; i < collector->profiles.count; i++)
        jm_result_free(&collector->profiles.at[i]);
    collector->profiles.count = 0;
}

static int read_profile(struct cli_collector *collector, const char *path)
{
    struct jm_text bytes = {0};
    struct jm_result profile;
    char buffer[16384];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return jm_fail_errno("cannot read %s", path);
    for (ssize_t length; (length = read(fd, buffer, sizeof buffer)) > 0;)
        jm_text_write(&bytes, buffer, (size_t)length);
    close(fd);

    const char *next = jm_text_string(&bytes);
    jm_result_init(&profile, JM_RESULT_PROFILE);
    int status =
        bytes.failed ? jm_out_of_memory() : jm_wire_read(&profile, &next, next + bytes.length);
    if (status != 0 || (status = JM_APPEND(collector->profiles, profile)) != 0)
        jm_result_free(&profile);
    jm_text_free(&bytes);
    return status;
}

static double time_of_leaving(const struct jm_result *profile)
{
    return profile->begin + profile->seconds + profile->waited_seconds;
}

static int by_leaving(const void *left, const void *right)
{
    return (time_of_leaving(left) > time_of_leaving(right)) -
           (time_of_leaving(left) < time_of_leaving(right));
}

void cli_collector_read(struct cli_collector *collector)
{
    jm_strings paths = {0};
    if (!collector->directory)
        return;
    forget_profiles(collector);
    int status = jm_sysfs_list(collector->directory, JM_COLLECT_PREFIX, &paths);
    jm_result_set(&collector->failure, status != 0 ? "their directory cannot be read" : NULL);
    for (size_t i = 0; i < paths.count; i++) {
        if (read_profile(collector, paths.at[i]) != 0)
            jm_result_set(&collector->failure, jm_last_error());
    }
    if (collector->profiles.count > 1)
        qsort(collector->profiles.at, collector->profiles.count, sizeof *collector->profiles.at,
              by_leaving);
    jm_strings_free(&paths);
}

double cli_collector_final_wait(const struct cli_collector *collector, double now)
{
    if (collector->profiles.count == 0)
        return 0;
    const struct jm_result *last = &collector->profiles.at[collector->profiles.count - 1];
    double since = now - time_of_leaving(last);
    return !last->is_unfinished && since >= 0 && since < LONGEST_TEARDOWN &&
                   last->waited_seconds < CLI_LONGEST_FINAL_WAIT
               ? last->waited_seconds
               : 0;
}

static bool overlaps_another(const struct cli_collector *collector, const struct jm_result *profile)
{
    for (const struct jm_result *other = collector->profiles.at;
         other < JM_END(collector->profiles); other++) {
        if (other != profile && jm_overlap(other->begin, other->begin + other->seconds,
                                           profile->begin, profile->begin + profile->seconds) > 0)
            return true;
    }
    return false;
}

/* Each process was charged for the whole device, so together they may claim more than it used. */
static void bound_by_run(struct jm_result *result)
{
    for (size_t r = 0; r < result->regions.count; r++) {
        for (size_t i = 0; i < result->channels.count * JM_ENERGY_KINDS; i++) {
            struct jm_quantity *energy =
                &result->regions.at[r].energy[i / JM_ENERGY_KINDS].of[i % JM_ENERGY_KINDS];
            struct jm_quantity whole = result->channels.at[i / JM_ENERGY_KINDS].energy;
            if (!(energy->flags & JM_SHARED) || result->regions.at[r].threads < 2 ||
                jm_is_missing(*energy))
                continue;
            /* Between all of them being inside at once, and no two of them. */
            double least = energy->value / result->regions.at[r].threads,
                   most = fmin(energy->value, whole.value);
            most = jm_max(most, least);
            energy->uncertainty =
                energy->uncertainty * most / jm_max(energy->value, 1e-300) + (most - least) / 2;
            energy->value = (least + most) / 2;
        }
    }
}

/* The program knew its regions' edges, so its reconstruction is sharper than ours. */
static void take_power(const struct jm_result *profile, struct jm_result *result)
{
    for (size_t i = 0; i < profile->history.curves.count; i++) {
        const struct jm_curve *curve = &profile->history.curves.at[i];
        int channel =
            curve->kind == JM_CURVE_POWER
                ? jm_result_find_channel(result, profile->channels.at[curve->subject].name)
                : -1;
        if (channel >= 0)
            jm_history_splice(&result->history, (uint32_t)channel,
                              jm_history_room(result->channels.count), curve,
                              profile->begin - result->begin);
    }
}

int cli_collector_merge(const struct cli_collector *collector, double deducted_wait,
                        struct jm_result *result)
{
    double waited = -deducted_wait;
    bool concurrent = false;
    int status = 0;
    for (size_t i = 0; i < collector->profiles.count && status == 0; i++) {
        const struct jm_result *profile = &collector->profiles.at[i];
        bool shared = overlaps_another(collector, profile);
        status = jm_result_merge(result, JM_TOP_LEVEL, profile, shared ? JM_SHARED : 0);
        waited += shared || profile->is_unfinished ? 0 : profile->waited_seconds;
        if (status == 0 && profile->is_unfinished && !result->is_unfinished)
            status = jm_result_warn(result,
                                    "a program ended without a last report, so its regions are as "
                                    "they stood %.3g s into the run.",
                                    profile->begin + profile->seconds - result->begin);
        concurrent |= shared;
        if (!shared && profile->seconds > 0.01 * result->seconds)
            take_power(profile, result);
    }
    if (concurrent)
        bound_by_run(result);
    if (status == 0 && waited > 0.01 * result->seconds && waited > 0.01)
        status = jm_result_warn(result,
                                "the run's time and energy include %.2g s in which instrumented "
                                "programs waited for the sensors before they exited.",
                                waited);
    if (status == 0 && collector->failure)
        status =
            jm_result_warn(result, "the regions of an instrumented program may be missing: %s.",
                           collector->failure);
    return status;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void cli_collector_close(struct cli_collector *collector)
{
    if (collector->directory)
        nftw(collector->directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    forget_profiles(collector);
    free(collector->profiles.at);
    free(collector->directory);
    free(collector->failure);
}
