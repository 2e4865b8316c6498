#include "sim/kernel_runs.h"

#include "attribute/attribution.h"
#include "base/number.h"

#include <stdlib.h>
#include <string.h>

/* docs/kernels.md: a gap this short goes with the kernel after it. */
static const double SHORT_GAP = 50e-6;

enum { MOST_RUNNING = 32 };

struct sim_played {
    const struct sim_row *row;
    double begin, end, watts;
};

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* Labels are listed newest first, and a range is older than those inside it. */
static uint32_t number_of(const struct sim_label *label)
{
    uint32_t number = 0;
    for (; label; label = label->older)
        number++;
    return number;
}

static struct sim_label *range_numbered(const struct sim_playlist *list, uint32_t number)
{
    struct sim_label *range = list->ranges;
    while (number_of(range) != number)
        range = range->older;
    return range;
}

static uint32_t parent_of(const struct sim_playlist *list, const struct sim_label *range)
{
    const struct sim_label *parent = list->ranges;
    while (parent && &parent->tally != range->tally.parent)
        parent = parent->older;
    return number_of(parent);
}

static void report_finished(struct sim_trial *trial, struct jm_attribution *attribution,
                            double until)
{
    struct sim_kernel_run *run = (struct sim_kernel_run *)trial;
    attribution->kernels = run->kernels;
    for (; run->reported < run->played.count; run->reported++) {
        const struct sim_played *call = &run->played.at[run->reported];
        if (call->end + run->late > until) {
            until = jm_min(until, call->begin);
            break;
        }
        int name = jm_kernels_name(run->kernels, call->row->name->text);
        if (run->drop_every > 0 && run->reported % run->drop_every == 0)
            jm_kernels_drop(run->kernels, 1);
        else
            require(jm_kernels_add(run->kernels,
                                   (struct jm_kernel_call){call->begin, call->end, (uint32_t)name,
                                                           0, number_of(call->row->range),
                                                           call->row->stream}) == 0);
    }
    jm_kernels_advance(run->kernels, until);
}

static void conclude(struct sim_trial *trial, struct jm_attribution *attribution)
{
    struct sim_kernel_run *run = (struct sim_kernel_run *)trial;
    struct jm_result *result = &run->result;
    uint32_t *regions = calloc(trial->parents.count, sizeof *regions);
    report_finished(trial, attribution, INFINITY);
    result->seconds = trial->end;
    require(regions && jm_result_add_channel(result, &(struct jm_result_channel){
                                                         (char *)trial->card.name, JM_KIND_GPU,
                                                         .in_total = true}) == 0);
    regions[0] = JM_TOP_LEVEL;
    for (uint32_t path = 1; path < trial->parents.count; path++) {
        const char *text = range_numbered(&run->list, path)->text, *slash = strrchr(text, '/');
        regions[path] = (uint32_t)jm_result_region(result, regions[trial->parents.at[path]],
                                                   slash ? slash + 1 : text);
    }
    require(jm_attribution_conclude(attribution,
                                    &(struct jm_attribution_question){
                                        trial->end, regions, .paths = trial->parents.count},
                                    result) == 0);
    free(regions);
}

void sim_kernel_run_init(struct sim_kernel_run *run, const char *path, enum sim_reading reading,
                         uint64_t seed)
{
    static const char *const thirds[] = {"step/first", "step/second", "step/third"};
    *run = (struct sim_kernel_run){.ahead = 0.2, .late = 0.15, .seed = seed};
    struct sim_playlist *list = &run->list;
    sim_program_init(&run->trial, reading, seed);
    sim_playlist_read(list, path, &run->trial.random);
    for (size_t i = 0, count = list->ranges->older ? 0 : list->count; i < count; i++)
        list->rows[i].range = sim_playlist_range(list, thirds[3 * i / count]);
    require(JM_EXTEND(run->trial.parents, number_of(list->ranges) + 1) == 0);
    for (const struct sim_label *range = list->ranges; range; range = range->older)
        run->trial.parents.at[number_of(range)] = parent_of(list, range);
    jm_result_init(&run->result, JM_RESULT_PROFILE);
    require(jm_kernels_new(&run->kernels, 0) == 0 &&
            jm_kernels_device(run->kernels, run->trial.card.name, NULL) == 0);
    run->trial.before_feed = report_finished;
    run->trial.conclude = conclude;
}

void sim_kernel_run_free(struct sim_kernel_run *run)
{
    sim_trial_free(&run->trial);
    sim_playlist_free(&run->list);
    jm_result_free(&run->result);
    jm_kernels_free(run->kernels);
    free(run->played.at);
}

void sim_kernel_run_cap(struct sim_kernel_run *run, double watts)
{
    run->trial.cap_watts = run->trial.model.max_watts = watts;
}

static double around_one(struct sim_trial *trial, double part)
{
    return 1 + part * (2 * sim_uniform(&trial->random) - 1);
}

/* As sim-player does it. Returns when the next pass may begin. */
static double plan_pass(struct sim_kernel_run *run, double start)
{
    struct sim_trial *trial = &run->trial;
    double pace = around_one(trial, 0.02), shift = start, end = start, begin = start;
    double idle = trial->card.idle_watts, room = trial->card.limit_watts - idle;
    for (const struct sim_row *row = run->list.rows; row < run->list.rows + run->list.count;
         row++) {
        double usual = pace * (row->end - row->begin),
               seconds = usual * around_one(trial, run->vary) * (1 + row->name->longer);
        double watts = row->watts > 0 ? row->watts : idle + row->name->part * room;
        watts = jm_min(idle + room, watts + (watts - idle) * row->name->hungrier);
        begin = jm_max(begin, shift + pace * row->begin);
        watts *= 1 + trial->call_spread * sim_normal(&trial->random);
        require(JM_APPEND(run->played, (struct sim_played){row, begin, begin + seconds, watts}) ==
                0);
        shift += seconds - usual;
        end = jm_max(end, begin + seconds);
    }
    return end + 0.02 * sim_uniform(&trial->random) * (end - start);
}

/* Each name follows the batch in a way of its own, and also changes a little at random. */
static void change_batch(struct sim_kernel_run *run)
{
    double batch = sim_draw_batch(&run->trial);
    uint64_t same_ways = run->seed;
    for (struct sim_label *name = run->list.names; name; name = name->older) {
        struct sim_growth growth = sim_draw_growth(&same_ways);
        name->longer = pow(batch, growth.of_seconds) * around_one(&run->trial, 0.1) - 1;
        name->hungrier = pow(batch, growth.of_watts) * around_one(&run->trial, 0.05) - 1;
    }
}

/* The host launches each kernel `ahead` of its begin, and stays in its range until the next. */
static void mark_ranges(struct sim_kernel_run *run)
{
    jm_intervals *ranges = &run->trial.intervals;
    for (const struct sim_played *call = run->played.at; call < JM_END(run->played); call++) {
        uint32_t path = number_of(call->row->range);
        double launch = call->begin - run->ahead;
        if (ranges->count > 0)
            ranges->at[ranges->count - 1].end = launch;
        if (ranges->count == 0 || ranges->at[ranges->count - 1].path != path)
            require(JM_APPEND(*ranges, (struct jm_interval){launch, launch, 1, path, .lane = 0}) ==
                    0);
    }
}

/* Returns the joules. */
static double draw_until(struct sim_trial *trial, double until, double watts)
{
    double from = trial->now;
    if (until > from)
        sim_trial_work(trial, 0, until - from, watts);
    trial->now = until;
    return sim_trace_joules(trial->trace, from, until);
}

static void add_to_range(struct sim_tally *tally, double joules)
{
    for (; tally; tally = tally->parent)
        tally->joules += joules;
}

static bool is_inside(const struct sim_played *call, const struct sim_tally *range)
{
    const struct sim_tally *tally = &call->row->range->tally;
    while (tally && tally != range)
        tally = tally->parent;
    return tally;
}

/* A kernel gets its share, and a range all the energy while any of its kernels runs. */
static void draw_kernels(struct sim_kernel_run *run, const struct sim_played **running,
                         size_t count, double until)
{
    double idle = run->trial.card.idle_watts, sum = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        sum += running[i]->watts - idle;
        most = jm_max(most, running[i]->watts - idle);
    }
    double above = jm_min(sum, jm_max(most, run->trial.card.limit_watts - idle));
    double joules = draw_until(&run->trial, until, idle + above);
    for (size_t i = 0; i < count; i++) {
        double watts = idle / (double)count + (running[i]->watts - idle) * above / sum;
        running[i]->row->name->tally.joules += joules * watts / (idle + above);
        for (struct sim_tally *range = &running[i]->row->range->tally; range;
             range = range->parent) {
            size_t first = 0;
            while (!is_inside(running[first], range))
                first++;
            range->joules += first == i ? joules : 0;
        }
    }
}

static void draw_gap(struct sim_kernel_run *run, const struct sim_played *next, size_t *open)
{
    struct sim_trial *trial = &run->trial;
    double from = trial->now, joules = draw_until(trial, next->begin, trial->card.idle_watts);
    if (next->begin - from <= SHORT_GAP) {
        add_to_range(&next->row->range->tally, joules);
        return;
    }
    while (*open < trial->intervals.count && trial->intervals.at[*open].end <= from)
        ++*open;
    for (const struct jm_interval *range = trial->intervals.at + *open;
         range < JM_END(trial->intervals) && range->begin < next->begin; range++)
        add_to_range(&range_numbered(&run->list, range->path)->tally,
                     sim_trace_joules(trial->trace, jm_max(from, range->begin),
                                      jm_min(next->begin, range->end)));
}

static void draw_all(struct sim_kernel_run *run)
{
    const struct sim_played *running[MOST_RUNNING], *next = run->played.at;
    for (size_t count = 0, open = 0; count > 0 || next < JM_END(run->played);) {
        double until = next < JM_END(run->played) ? next->begin : INFINITY;
        size_t ending = count;
        for (size_t i = 0; i < count; i++) {
            ending = running[i]->end <= until ? i : ending;
            until = jm_min(until, running[i]->end);
        }
        if (count > 0)
            draw_kernels(run, running, count, until);
        else
            draw_gap(run, next, &open);
        if (ending < count) {
            running[ending] = running[--count];
            continue;
        }
        require(count < MOST_RUNNING);
        next->row->name->tally.calls++;
        next->row->name->tally.seconds += next->end - next->begin;
        running[count++] = next++;
    }
}

void sim_kernel_run_play(struct sim_kernel_run *run, double seconds)
{
    struct sim_trial *trial = &run->trial;
    for (double start = trial->now + run->ahead, batch_end = 0; start < trial->now + seconds;) {
        if (run->batch_seconds > 0 && start >= batch_end) {
            change_batch(run);
            batch_end = start + run->batch_seconds;
        }
        start = plan_pass(run, start);
    }
    mark_ranges(run);
    draw_all(run);
    run->idle_joules = sim_trace_joules(trial->trace, 0, trial->now);
    for (const struct sim_label *name = run->list.names; name; name = name->older)
        run->idle_joules -= name->tally.joules;
    sim_trial_run(trial);
}

static void add_score(struct sim_score *score, struct jm_quantity energy, double truth)
{
    bool holds = fabs(energy.value - truth) <= energy.uncertainty;
    score->joules += truth;
    score->misplaced += jm_is_missing(energy) ? truth : fabs(energy.value - truth);
    score->width += jm_is_missing(energy) ? truth : energy.uncertainty;
    score->intervals++;
    score->held += holds;
    score->wrong += !holds && !(energy.flags & (JM_BELOW_RESOLUTION | JM_GAP));
}

static double joules_of(const struct sim_label *label, const char *text)
{
    while (label && strcmp(label->text, text) != 0)
        label = label->older;
    return label ? label->tally.joules : NAN;
}

static void score_ranges(struct sim_score *score, const struct jm_result *result,
                         const struct sim_playlist *list)
{
    for (uint32_t i = 0; i < result->regions.count; i++) {
        struct jm_text path = {0};
        jm_result_path(result, i, &path);
        if (result->regions.at[i].parent != JM_TOP_LEVEL)
            add_score(score, jm_result_total(result, &result->regions.at[i], JM_INCLUSIVE),
                      joules_of(list->ranges, jm_text_string(&path)));
        jm_text_free(&path);
    }
}

void sim_kernel_scores_add(struct sim_kernel_scores *scores, const struct jm_result *result,
                           const struct sim_playlist *list)
{
    const struct jm_kernel_rows *rows = &result->kernels.lists[JM_KERNELS],
                                *kinds = &result->kernels.lists[JM_KERNEL_SUMS],
                                *groups = &result->kernels.lists[JM_KERNEL_GROUPS];
    double joules = 0, seconds = 0;
    for (const struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++) {
        joules += row->energy.value;
        seconds += row->seconds;
    }
    for (const struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++) {
        if (row->kind == JM_KERNEL_IDLE)
            continue;
        double truth = joules_of(list->names, row->name);
        add_score(&scores->kernels, row->energy, truth);
        scores->kernels.by_time += fabs(joules * row->seconds / seconds - truth);
    }
    for (const struct jm_result_kernel *group = groups->at; group < JM_END(*groups); group++) {
        double truth = 0;
        for (size_t i = 0; i < group->members.count; i++)
            truth += joules_of(list->names, rows->at[group->members.at[i]].name);
        add_score(&scores->groups, group->energy, truth);
    }
    for (const struct jm_result_kernel *kind = kinds->at; kind < JM_END(*kinds); kind++) {
        double truth = 0;
        for (const struct jm_result_kernel *row = rows->at; row < JM_END(*rows); row++)
            truth += row->kind == kind->kind && row->kind != JM_KERNEL_IDLE
                         ? joules_of(list->names, row->name)
                         : 0;
        if (kind->kind != JM_KERNEL_IDLE)
            add_score(&scores->kinds, kind->energy, truth);
    }
    score_ranges(&scores->ranges, result, list);
}
