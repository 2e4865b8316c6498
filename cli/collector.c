#include "collector.h"

#include "base/number.h"
#include "result/wire.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

/* What a process may still need after its report, to release a GPU and end. */
static const double LONGEST_TEARDOWN = 0.5;

void cli_collector_open(struct cli_collector *collector)
{
    const char *places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    *collector = (struct cli_collector){.fd = -1};
    for (size_t i = 0; i < JM_COUNT_OF(places) && collector->fd < 0; i++) {
        free(collector->path);
        collector->path =
            places[i] && *places[i] == '/' ? jm_format("%s/joulemark-XXXXXX", places[i]) : NULL;
        collector->fd = collector->path ? mkostemp(collector->path, O_CLOEXEC) : -1;
    }
    if (collector->fd >= 0)
        setenv(JM_COLLECT_VARIABLE, collector->path, 1);
    else
        collector->failure = strdup("no temporary file could be made");
}

static void remove_file(struct cli_collector *collector)
{
    if (collector->fd < 0)
        return;
    unlink(collector->path);
    close(collector->fd);
    collector->fd = -1;
}

void cli_collector_read(struct cli_collector *collector)
{
    struct jm_text bytes = {0};
    char buffer[16384];
    if (collector->fd < 0)
        return;
    flock(collector->fd, LOCK_SH);
    for (ssize_t length; (length = read(collector->fd, buffer, sizeof buffer)) > 0;)
        jm_text_write(&bytes, buffer, (size_t)length);
    remove_file(collector);
    int status = bytes.failed ? jm_out_of_memory() : 0;
    for (const char *next = jm_text_string(&bytes), *end = next + bytes.length;
         next < end && status == 0;) {
        struct jm_result profile;
        jm_result_init(&profile, JM_RESULT_PROFILE);
        if ((status = jm_wire_read(&profile, &next, end)) != 0 ||
            (status = JM_APPEND(collector->profiles, profile)) != 0)
            jm_result_free(&profile);
    }
    if (status != 0)
        collector->failure = strdup(jm_last_error());
    jm_text_free(&bytes);
}

double cli_collector_final_wait(const struct cli_collector *collector, double now)
{
    if (collector->profiles.count == 0)
        return 0;
    const struct jm_result *last = &collector->profiles.at[collector->profiles.count - 1];
    double since = now - (last->begin + last->seconds + last->waited_seconds);
    return since >= 0 && since < LONGEST_TEARDOWN ? last->waited_seconds : 0;
}

static bool overlaps_another(const struct cli_collector *collector, const struct jm_result *profile)
{
    for (const struct jm_result *other = collector->profiles.at;
         other < collector->profiles.at + collector->profiles.count; other++) {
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
        waited += shared ? 0 : profile->waited_seconds;
        concurrent |= shared;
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

void cli_collector_close(struct cli_collector *collector)
{
    remove_file(collector);
    for (size_t i = 0; i < collector->profiles.count; i++)
        jm_result_free(&collector->profiles.at[i]);
    free(collector->profiles.at);
    free(collector->path);
    free(collector->failure);
}
