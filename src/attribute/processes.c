#include "attribute/processes.h"

#include "base/number.h"
#include "result/merge.h"

#include <stdlib.h>

/*
 * The wait is taken off the end of the run, which is only right if nothing came after it. A process
 * that takes longer than this to end after its report may have been working.
 */
static const double LONGEST_TEARDOWN = 0.03;

/* Less of the run than this, or a wait of fewer seconds, would not show in its figures. */
static const double NOTABLE_PART = 0.01, NOTABLE_WAIT = 0.01;

static double exit_time(const struct jm_result *profile)
{
    return profile->begin + profile->seconds + profile->waited_seconds;
}

static int by_exit_time(const void *left, const void *right)
{
    return (exit_time(left) > exit_time(right)) - (exit_time(left) < exit_time(right));
}

void jm_processes_sort(jm_processes *processes)
{
    if (processes->count > 1)
        qsort(processes->at, processes->count, sizeof *processes->at, by_exit_time);
}

double jm_processes_final_wait(const jm_processes *processes, double now)
{
    if (processes->count == 0)
        return 0;
    const struct jm_result *last = &processes->at[processes->count - 1];
    double since = now - exit_time(last);
    return !last->is_unfinished && since >= 0 && since < LONGEST_TEARDOWN &&
                   last->waited_seconds < JM_LONGEST_FINAL_WAIT
               ? last->waited_seconds
               : 0;
}

void jm_lifetimes_add(struct jm_lifetimes *all, double from, double until)
{
    while (all->count > 0 &&
           (all->at[all->count - 1].until >= from || all->count == JM_COUNT_OF(all->at))) {
        all->count--;
        from = jm_min(from, all->at[all->count].from);
        until = jm_max(until, all->at[all->count].until);
    }
    all->at[all->count].from = from;
    all->at[all->count++].until = until;
}

static bool overlaps_lifetimes(const struct jm_lifetimes *all, const struct jm_result *profile)
{
    for (size_t i = 0; i < all->count; i++) {
        if (jm_overlap(all->at[i].from, all->at[i].until, profile->begin,
                       profile->begin + profile->seconds) > 0)
            return true;
    }
    return false;
}

static bool overlaps_another(const jm_processes *processes, const struct jm_result *profile)
{
    for (const struct jm_result *other = processes->at; other < JM_END(*processes); other++) {
        if (other != profile && other->regions.count > 0 &&
            jm_overlap(other->begin, other->begin + other->seconds, profile->begin,
                       profile->begin + profile->seconds) > 0)
            return true;
    }
    return false;
}

/* Each process was charged for the whole device, so together they may claim more than it used. */
static void bound_by_run(struct jm_result *result, const uint64_t *own_calls, size_t own_count)
{
    for (size_t r = 0; r < result->regions.count; r++) {
        /* The run's own fit has counted its regions' overlap once already. */
        if (r < own_count && own_calls[r] == result->regions.at[r].calls)
            continue;
        for (size_t i = 0; i < result->channels.count * JM_ENERGY_KINDS; i++) {
            struct jm_quantity *energy =
                &result->regions.at[r].energy[i / JM_ENERGY_KINDS].of[i % JM_ENERGY_KINDS];
            struct jm_quantity whole = result->channels.at[i / JM_ENERGY_KINDS].energy;
            if (!(energy->flags & JM_SHARED) || result->regions.at[r].threads < 2 ||
                jm_is_missing(*energy))
                continue;
            /*
             * The least is for all the processes being inside at once, so that each was charged
             * the same joules. The most is for no two being inside together. Give the middle.
             */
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
static void splice_power(const struct jm_result *profile, struct jm_result *result)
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

int jm_processes_merge(const jm_processes *processes, double deducted_wait,
                       struct jm_lifetimes others, struct jm_result *result)
{
    double waited = -deducted_wait, waited_until = -INFINITY;
    bool concurrent = false;
    size_t own_count = processes->count > 0 ? result->regions.count : 0;
    uint64_t *own_calls = calloc(own_count + 1, sizeof *own_calls);
    int status = own_calls ? 0 : jm_out_of_memory();
    for (size_t r = 0; r < own_count && status == 0; r++)
        own_calls[r] = result->regions.at[r].calls;
    for (size_t i = 0; i < processes->count && status == 0; i++) {
        const struct jm_result *profile = &processes->at[i];
        bool is_beside_own = profile->regions.count > 0 && overlaps_lifetimes(&others, profile);
        bool shared =
            is_beside_own || (profile->regions.count > 0 && overlaps_another(processes, profile));
        status = jm_result_merge(result, JM_TOP_LEVEL, profile, shared ? JM_SHARED : 0);
        /* Waits that overlap count once. */
        if (!shared && !profile->is_unfinished) {
            waited += jm_min(profile->waited_seconds, exit_time(profile) - waited_until);
            waited_until = exit_time(profile);
        }
        if (status == 0 && shared)
            status = jm_result_warn(
                result, "a process measured its regions by itself while others ran. Each was "
                        "charged for the whole device, so its shares do not add up with theirs.");
        if (status == 0 && profile->is_unfinished && !result->is_unfinished)
            status = jm_result_warn(result,
                                    "a program ended without a last report, so its regions are as "
                                    "they stood %.3g s into the run.",
                                    profile->begin + profile->seconds - result->begin);
        concurrent |= shared;
        if (!shared && profile->seconds > NOTABLE_PART * result->seconds)
            splice_power(profile, result);
    }
    if (concurrent)
        bound_by_run(result, own_calls, own_count);
    free(own_calls);
    if (status == 0 && waited > jm_max(NOTABLE_PART * result->seconds, NOTABLE_WAIT))
        status = jm_result_warn(result,
                                "the run's time and energy include %.2g s in which instrumented "
                                "programs waited for the sensors before they exited.",
                                waited);
    return status;
}

void jm_processes_free(jm_processes *processes)
{
    for (size_t i = 0; i < processes->count; i++)
        jm_result_free(&processes->at[i]);
    free(processes->at);
    *processes = (jm_processes){0};
}
