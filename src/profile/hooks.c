#include "profile/hooks.h"

#include "base/atomic.h"
#include "base/guard.h"

#include <stdlib.h>
#include <string.h>

void jm_hooks_free(struct jm_hooks *hooks)
{
    for (size_t g = 0; g < hooks->gauge_count; g++) {
        free((char *)hooks->gauges[g].name);
        free((char *)hooks->gauges[g].unit);
    }
    for (size_t i = 0; i < hooks->synchronisers.count; i++)
        free(hooks->synchronisers.at[i]);
    free(hooks->synchronisers.at);
}

/* The parent's list and log are left where they are: another thread may have been changing them. */
void jm_hooks_adopt(struct jm_hooks *hooks, struct jm_pool *pool)
{
    memset(&hooks->synchronisers, 0, sizeof hooks->synchronisers);
    hooks->calls = hooks->most_calls > 0 ? jm_call_log_new(pool, hooks->most_calls) : NULL;
}

bool jm_hooks_are_slow(const struct jm_hooks *hooks)
{
    return hooks->gauge_count > 0 || hooks->synchroniser || hooks->calls || hooks->openmp.level ||
           !JM_LOAD(hooks->session)->clock->has_counter();
}

int jm_hooks_find_gauge(const struct jm_hooks *hooks, const char *name)
{
    for (size_t g = 0; g < hooks->gauge_count; g++) {
        if (strcmp(hooks->gauges[g].name, name) == 0)
            return (int)g;
    }
    return -1;
}

int jm_hooks_add_gauge(struct jm_hooks *hooks, struct jm_gauge gauge)
{
    size_t count = hooks->gauge_count;
    int same = jm_hooks_find_gauge(hooks, gauge.name);
    if (same >= 0)
        return hooks->gauges[same].read == gauge.read && hooks->gauges[same].arg == gauge.arg
                   ? 0
                   : jm_fail(EEXIST, "the profile has another gauge called \"%s\"", gauge.name);
    if (count == JM_MAX_GAUGES)
        return jm_fail(ENOSPC, "no room for the gauge \"%s\": a profile holds at most %d",
                       gauge.name, JM_MAX_GAUGES);
    char *name = strdup(gauge.name), *unit = strdup(gauge.unit);
    if (!name || !unit) {
        free(name);
        free(unit);
        return jm_out_of_memory();
    }
    hooks->gauges[count] = (struct jm_gauge){name, unit, gauge.read, gauge.arg, gauge.is_hosts};
    hooks->gauge_count = count + 1;
    return 0;
}

int jm_hooks_find_unit(const struct jm_hooks *hooks, const char *name)
{
    /* Pairs with the increment in jm_hooks_add_unit(), which follows the unit itself. */
    size_t count = JM_ACQUIRE(hooks->unit_count);
    for (size_t u = 0; u < count; u++) {
        if (strcmp(hooks->units[u]->name, name) == 0)
            return (int)u;
    }
    return -1;
}

int jm_hooks_add_unit(struct jm_hooks *hooks, const char *name)
{
    int same = jm_hooks_find_unit(hooks, name);
    if (same >= 0)
        return same;
    if (hooks->unit_count == JM_MAX_UNITS)
        return jm_fail(
            ENOSPC,
            "no room for the unit \"%s\": a profile counts at most %d different units of work",
            name, JM_MAX_UNITS);
    int status = jm_region_intern(name, &hooks->units[hooks->unit_count]);
    return status == 0 ? (int)hooks->unit_count++ : status;
}

int jm_hooks_set_synchroniser(struct jm_hooks *hooks, const struct jm_synchroniser *wanted)
{
    struct jm_synchroniser *kept = NULL;
    for (size_t i = 0; wanted && i < hooks->synchronisers.count; i++) {
        struct jm_synchroniser *earlier = hooks->synchronisers.at[i];
        if (earlier->hook == wanted->hook && earlier->arg == wanted->arg)
            kept = earlier;
    }
    if (wanted && !kept && JM_RESERVE(hooks->synchronisers, hooks->synchronisers.count + 1) == 0 &&
        (kept = malloc(sizeof *kept))) {
        *kept = *wanted;
        hooks->synchronisers.at[hooks->synchronisers.count++] = kept;
    }
    if (kept || !wanted)
        hooks->synchroniser = kept;
    return wanted && !kept ? jm_out_of_memory() : 0;
}

int jm_hooks_log_calls(struct jm_hooks *hooks, struct jm_pool *pool, size_t most)
{
    int status = 0;
    struct jm_call_log *log = hooks->calls;
    if (log && most != hooks->most_calls)
        status =
            jm_fail(EALREADY, "the profile already records up to %zu calls", hooks->most_calls);
    else if (!log && !(log = jm_call_log_new(pool, most)))
        status = jm_out_of_memory();
    if (status == 0) {
        hooks->calls = log;
        hooks->most_calls = most;
    }
    return status;
}

bool jm_hooks_synchronise(struct jm_hooks *hooks, const struct jm_thread *thread)
{
    /* Pairs with the store in jm_hooks_set_synchroniser(), which follows the copy. */
    const struct jm_synchroniser *synchroniser = JM_ACQUIRE(hooks->synchroniser);
    if (!synchroniser)
        return false;
    if (!synchroniser->hook) {
        JM_GUARD;
        return jm_session_synchronise(hooks->session, thread->state.channels);
    }
    synchroniser->hook(synchroniser->arg);
    return true;
}
