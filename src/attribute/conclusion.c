/* From the channels' estimates to a result's figures. */
#include "attribute/attribution.h"

#include "attribute/kernel_rows.h"
#include "attribute/region_energies.h"
#include "attribute/wholes.h"
#include "base/number.h"
#include "estimate/groups.h"

#include <stdlib.h>

/* Sums of ticks and of seconds may differ by this part of themselves, and mean nothing by it. */
static const double ROUNDED_SECONDS = 1e-3;

/* With less of the energy drawn at a power cap than this, the kernels' ± hardly shows it. */
static const double NOTABLE_CAP = 0.02;

struct answer {
    int index; /* of the channel in the result, or -1 if it has no estimate */
    struct jm_estimate estimate;
    struct jm_diagnosis diagnosis;
    const struct jm_traced *traced; /* NULL, the channel's, or the copy */
    struct jm_traced *copy;
};

struct conclusion {
    struct jm_attribution *attribution;
    const struct jm_attribution_question *question;
    struct jm_result *result;
    struct answer *answers;
};

static uint32_t region_of(const struct jm_attribution_question *question, size_t path)
{
    return path < question->paths ? question->regions[path] : JM_TOP_LEVEL;
}

/*
 * A thread that is preempted at an edge can leave the timeline with a little more or less of a
 * region's time than its own clock counted. That part of its energy is added to the ±.
 */
static double misplaced_part(const struct jm_result_region *region,
                             const struct jm_path_energy *energy)
{
    if (region->threads != 1 || !(energy->seconds > 0) || energy->inclusive.flags & JM_GAP)
        return 0;
    double part = fabs(region->seconds / energy->seconds - 1);
    return part > ROUNDED_SECONDS ? part : 0;
}

/*
 * Several paths can make one region. Shares add up, but if both overlapped other work, they may
 * have overlapped each other, and then the other energies lie between the larger and the sum.
 */
static void add_earlier(struct jm_energies *energies, const struct jm_energies *earlier)
{
    for (int kind = 0; kind < JM_ENERGY_KINDS && !jm_is_missing(earlier->of[kind]); kind++) {
        struct jm_quantity *sum = &energies->of[kind], other = earlier->of[kind];
        double overlap = kind != JM_SHARE && sum->flags & other.flags & JM_SHARED
                             ? jm_min(sum->value, other.value) / 2
                             : 0;
        sum->flags &= ~JM_NOT_CHARGED;
        *sum = jm_quantity_sum(*sum, other);
        sum->value -= overlap;
        sum->uncertainty += overlap;
    }
}

/* Only the timeline knows how threads overlapped. It has all of a path's time on some channel. */
static void take_wall_seconds(struct jm_result_region *region, const struct jm_path_energy *energy,
                              bool is_first_path)
{
    if (!is_first_path)
        region->wall_seconds = NAN;
    else if (!jm_is_missing(energy->inclusive) && !(energy->inclusive.flags & JM_GAP))
        region->wall_seconds = fmax(region->wall_seconds, energy->seconds);
}

/* Not if a thread chose other channels, or if a reset has taken regions out of the result. */
static bool sees_all_regions(const struct conclusion *conclusion, const struct answer *answer)
{
    const struct jm_attribution *attribution = conclusion->attribution;
    uint64_t bit = attribution->channels[answer - conclusion->answers].bit;
    for (size_t p = 1; p < conclusion->question->paths; p++) {
        if (attribution->timeline.paths.at[p].left_out & bit ||
            (region_of(conclusion->question, p) == JM_TOP_LEVEL &&
             answer->estimate.paths.at[p].seconds > 0))
            return false;
    }
    return true;
}

static void take_outside(const struct conclusion *conclusion, const struct answer *answer)
{
    const struct jm_path_energy *whole = &answer->estimate.paths.at[0];
    struct jm_result *result = conclusion->result;
    result->channels.at[answer->index].outside =
        jm_with_diagnosis(whole->exclusive, &answer->diagnosis);
    if (isnan(result->outside_seconds) && !answer->traced && result->regions.count > 0 &&
        fabs(whole->seconds / result->seconds - 1) < ROUNDED_SECONDS &&
        sees_all_regions(conclusion, answer))
        result->outside_seconds = whole->exclusive_seconds;
}

static int take_regions(const struct conclusion *conclusion, size_t c)
{
    const struct jm_quantity not_charged = {NAN, NAN, JM_NOT_CHARGED};
    const struct answer *answer = &conclusion->answers[c];
    int status = 0;
    for (size_t p = 1; p < conclusion->question->paths && status == 0; p++) {
        const struct jm_path *path = &conclusion->attribution->timeline.paths.at[p];
        struct jm_path_energy energy = answer->estimate.paths.at[p];
        uint32_t region = region_of(conclusion->question, p);
        if (region == JM_TOP_LEVEL)
            continue;
        struct jm_diagnosis diagnosis = answer->diagnosis;
        if (!answer->traced)
            diagnosis.error += misplaced_part(&conclusion->result->regions.at[region], &energy);
        struct jm_energies energies = {{jm_with_diagnosis(energy.inclusive, &diagnosis),
                                        jm_with_diagnosis(energy.exclusive, &diagnosis),
                                        jm_with_diagnosis(energy.share, &diagnosis)}};
        if (path->left_out & conclusion->attribution->channels[c].bit && energy.seconds == 0)
            energies = (struct jm_energies){{not_charged, not_charged, not_charged}};
        struct jm_result_region *own = &conclusion->result->regions.at[region];
        if (answer->traced)
            own->gpu_seconds = jm_max(own->gpu_seconds, energy.seconds);
        else
            take_wall_seconds(own, &energy,
                              jm_is_missing(own->energy[answer->index].of[JM_INCLUSIVE]));
        add_earlier(&energies, &own->energy[answer->index]);
        /* A region that launched nothing, while others kept the GPU busy, really has none. */
        if (answer->traced)
            own->energy[answer->index] = energies;
        else
            jm_result_take_energies(conclusion->result, (size_t)answer->index, region, &energies);
        if (path->came_late)
            status = jm_result_warn(conclusion->result,
                                    "some work was reported too late, after the energy of that "
                                    "time had been shared out. That energy counts as outside every "
                                    "region, and the work's own region is flagged gap.");
    }
    return status;
}

/* Copies the settled curves to the result, and returns a writer that adds the unsettled rest. */
static struct jm_series_writer writer_for_the_rest(const struct conclusion *conclusion, size_t c)
{
    const struct jm_attributed_channel *channel = &conclusion->attribution->channels[c];
    uint32_t index = (uint32_t)conclusion->answers[c].index;
    struct jm_series_writer writer = channel->writer;
    writer.recorder = conclusion->question->last ? writer.recorder : NULL;
    if (!writer.target.history)
        return writer;
    jm_history_merge(&conclusion->result->history, &channel->history,
                     &(struct jm_history_mapping){
                         .channel = index, .until = conclusion->question->until - writer.from});
    writer.target.history = &conclusion->result->history;
    writer.target.channel = index;
    writer.target.until = conclusion->question->until;
    return writer;
}

/* Kernels may still come for the time beyond their watermark, so that is taken into a copy. */
static int take_kernels(const struct conclusion *conclusion, size_t c)
{
    struct jm_attribution *attribution = conclusion->attribution;
    const struct jm_attributed_channel *channel = &attribution->channels[c];
    struct answer *answer = &conclusion->answers[c];
    double until = conclusion->question->until;
    jm_attribution_take_kernels(attribution, c,
                                conclusion->question->ends
                                    ? until
                                    : jm_min(until, jm_kernels_watermark(attribution->kernels)));
    answer->traced = channel->failed ? NULL : channel->traced;
    if (!answer->traced || jm_traced_position(answer->traced) >= until)
        return 0;
    int status = jm_traced_copy(&answer->copy, channel->traced);
    answer->traced = answer->copy;
    return status == 0 ? jm_traced_advance(answer->copy, &attribution->timeline,
                                           attribution->kernels, until)
                       : status;
}

static int estimate(const struct conclusion *conclusion, size_t c)
{
    const struct jm_attribution_question *question = conclusion->question;
    struct answer *answer = &conclusion->answers[c];
    const struct jm_timeline *timeline =
        answer->traced ? &answer->traced->regions.timeline : &conclusion->attribution->timeline;
    struct jm_fit *fit = conclusion->attribution->channels[c].fit;
    if (question->ends && jm_fit_finish(fit, timeline, question->until) != 0)
        return -ENOMEM;
    struct jm_quantity counted;
    struct jm_series_writer writer = writer_for_the_rest(conclusion, c);
    struct jm_fit_sink recording = jm_series_writer_sink(&writer);
    struct jm_question asked = {
        question->until, question->sink ? question->sink : &recording,
        question->count && question->count(question->arg, c, &counted) ? &counted : NULL, 0,
        question->doubtful_seconds};
    int status = jm_fit_estimate(fit, timeline, &asked, &answer->estimate);
    if (status == 0 && answer->traced)
        jm_region_timeline_renumber(&answer->estimate);
    return status;
}

static int conclude_channel(const struct conclusion *conclusion, size_t c)
{
    const struct jm_attribution_question *question = conclusion->question;
    const struct jm_attributed_channel *channel = &conclusion->attribution->channels[c];
    struct jm_result *result = conclusion->result;
    struct answer *answer = &conclusion->answers[c];
    answer->index = question->place ? question->place(question->arg, c)
                                    : jm_result_find_channel(result, channel->writer.channel);
    if (answer->index < 0)
        return 0;
    size_t index = (size_t)answer->index;
    if (conclusion->attribution->kernels && take_kernels(conclusion, c) != 0)
        return -ENOMEM;
    if (channel->failed) {
        answer->index = -1;
        return jm_result_explain(result, index, "the estimator ran out of memory", "",
                                 "Its figures are lost.");
    }
    int status = estimate(conclusion, c);
    if (status == 0)
        status = jm_result_take_estimate(result, index, channel->model, &answer->estimate);
    if (status == 0 && question->judge)
        status = question->judge(question->arg, c, result, index, &answer->diagnosis);
    if (status == 0 && jm_is_missing(result->channels.at[index].energy) &&
        !result->channels.at[index].reason && !(result->channels.at[index].energy.flags & JM_GAP))
        status = jm_result_explain(result, index, "its readings could not be fitted", "",
                                   "Please report this.");
    if (status != 0)
        return status;
    result->channels.at[index].energy =
        jm_with_diagnosis(result->channels.at[index].energy, &answer->diagnosis);
    return 0;
}

static int judge_wholes(const struct conclusion *conclusion)
{
    struct jm_result *result = conclusion->result;
    struct jm_diagnosis *found = calloc(result->channels.count + 1, sizeof *found);
    if (!found)
        return jm_out_of_memory();
    int status = jm_result_judge_wholes(
        result, conclusion->question->until - conclusion->attribution->timeline.begin, found);
    for (size_t c = 0; c < conclusion->attribution->count; c++) {
        struct answer *answer = &conclusion->answers[c];
        if (answer->index < 0)
            continue;
        struct jm_quantity *energy = &result->channels.at[answer->index].energy;
        *energy = jm_with_diagnosis(*energy, &found[answer->index]);
        answer->diagnosis.error += found[answer->index].error;
        answer->diagnosis.unusable |= found[answer->index].unusable;
    }
    free(found);
    return status;
}

static int warn_of_late_kernels(const struct jm_timeline *timeline, struct jm_result *result)
{
    for (size_t p = 1; p < timeline->paths.count; p++) {
        if (timeline->paths.at[p].came_late)
            return jm_result_warn(
                result, "gap: some kernels were reported too late, after the energy of that time "
                        "had been shared out. Their energy counts as idle time.");
    }
    return 0;
}

static int warn_of_cap(const struct jm_attributed_channel *channel,
                       const struct jm_estimate *estimate, struct jm_result *result)
{
    if (estimate->capped_part < NOTABLE_CAP)
        return 0;
    return jm_result_warn(result,
                          "%s drew %.0f %% of its energy at or near its power limit of %.0f W. "
                          "The limit hides the differences between kernels from the sensor, so "
                          "their ± is wider. To narrow it, raise the limit or lower the clocks.",
                          channel->writer.channel, 100 * estimate->capped_part,
                          channel->model->max_watts);
}

static struct jm_kernels_question for_kernels(const struct jm_attribution_question *question)
{
    return (struct jm_kernels_question){question->until, question->regions, question->paths};
}

/* From here on the channel's diagnosis also has what is missing of its kernels. */
static int add_kernels(const struct conclusion *conclusion, size_t c)
{
    const struct jm_attribution *attribution = conclusion->attribution;
    const struct jm_kernels_question question = for_kernels(conclusion->question);
    struct answer *answer = &conclusion->answers[c];
    if (answer->index < 0 || !answer->traced)
        return 0;
    const struct jm_kernel_timeline *kernels = &answer->traced->kernels;
    struct jm_quantity whole = conclusion->result->channels.at[answer->index].energy;
    struct jm_estimate estimate;
    struct jm_kernel_shares shares = {0};
    jm_kernels_diagnose(attribution->kernels, question.until, &answer->diagnosis);
    if (jm_is_missing(whole))
        return 0;
    int status = jm_fit_estimate(attribution->channels[c].traced->fit, &kernels->timeline,
                                 &(struct jm_question){.until = question.until}, &estimate);
    if (status == 0)
        status =
            jm_kernel_shares_init(&shares, kernels, &estimate, whole, attribution->timeline.begin,
                                  question.until, jm_kernels_dropped_part(attribution->kernels));
    if (status == 0)
        status = warn_of_cap(&attribution->channels[c], &estimate, conclusion->result);
    if (status == 0)
        status = jm_kernels_add_rows(attribution->kernels, answer->traced->device, &question,
                                     &shares, &answer->diagnosis, conclusion->result);
    if (status == 0)
        status = jm_regions_revise_energies(&answer->estimate, &attribution->timeline,
                                            attribution->kernels, answer->traced, &shares);
    jm_kernel_shares_free(&shares);
    jm_estimate_free(&estimate);
    jm_kernels_diagnose_regions(attribution->kernels, &answer->diagnosis);
    return status == 0 ? warn_of_late_kernels(&kernels->timeline, conclusion->result) : status;
}

static int add_all_kernels(const struct conclusion *conclusion)
{
    const struct jm_kernels_question question = for_kernels(conclusion->question);
    for (size_t c = 0; c < conclusion->attribution->count; c++) {
        if (add_kernels(conclusion, c) != 0)
            return -ENOMEM;
    }
    return jm_kernels_conclude(conclusion->attribution->kernels, &question, conclusion->result);
}

static int take_calls_and_regions(const struct conclusion *conclusion, size_t c)
{
    const struct answer *answer = &conclusion->answers[c];
    if (answer->index < 0)
        return 0;
    if (conclusion->question->followed) {
        struct jm_followed_energy *energy = &conclusion->question->followed[answer->index];
        for (size_t w = 0; w < JM_FOLLOWED_CALLS; w++)
            energy->followed[w] =
                jm_with_diagnosis(answer->estimate.followed[w], &answer->diagnosis);
        energy->all_calls =
            jm_with_diagnosis(answer->estimate.paths.at[1].inclusive, &answer->diagnosis);
    }
    take_outside(conclusion, answer);
    return take_regions(conclusion, c);
}

/* The channel of the total that leaves the widest interval below resolution, or NULL. */
static const struct answer *least_resolved(const struct conclusion *conclusion, double *widest)
{
    const struct answer *worst = NULL;
    for (size_t c = 0; c < conclusion->attribution->count; c++) {
        const struct answer *answer = &conclusion->answers[c];
        uint32_t path = answer->estimate.forecast.path;
        if (answer->index < 0 || answer->diagnosis.unusable ||
            !conclusion->result->channels.at[answer->index].in_total ||
            region_of(conclusion->question, path) == JM_TOP_LEVEL ||
            !(answer->estimate.paths.at[path].inclusive.uncertainty > *widest))
            continue;
        *widest = answer->estimate.paths.at[path].inclusive.uncertainty;
        worst = answer;
    }
    return worst;
}

static int add_group(const struct conclusion *conclusion, const struct jm_path_group *found)
{
    struct jm_result *result = conclusion->result;
    uint32_t regions[JM_MOST_GROUP_MEMBERS];
    bool is_needed = false;
    for (size_t i = 0; i < found->count; i++) {
        if ((regions[i] = region_of(conclusion->question, found->paths[i])) == JM_TOP_LEVEL)
            return 0;
        is_needed |= jm_result_total(result, &result->regions.at[regions[i]], JM_INCLUSIVE).flags &
                     JM_BELOW_RESOLUTION;
    }
    struct jm_result_group *group =
        is_needed ? jm_result_add_group(result, regions, found->count) : NULL;
    for (size_t c = 0; c < conclusion->attribution->count && group; c++) {
        const struct answer *answer = &conclusion->answers[c];
        if (answer->index < 0)
            continue;
        struct jm_quantity sum = jm_estimate_sum(&answer->estimate, found->paths, found->count);
        /* A channel that charges none of them has said so for the first. */
        group->sum.energy[answer->index].of[JM_INCLUSIVE] =
            sum.value > 0 ? jm_with_diagnosis(sum, &answer->diagnosis)
                          : result->regions.at[regions[0]].energy[answer->index].of[JM_INCLUSIVE];
    }
    return is_needed && !group ? -ENOMEM : 0;
}

/* The least resolved channel says what cannot be told apart, and every channel gives the sums. */
static int add_forecast_and_groups(const struct conclusion *conclusion)
{
    struct jm_path_group groups[JM_MOST_GROUPS];
    double widest = 0;
    const struct answer *worst = least_resolved(conclusion, &widest);
    if (!worst)
        return 0;
    const struct jm_forecast *forecast = &worst->estimate.forecast;
    conclusion->result->forecast = (struct jm_result_forecast){
        widest, forecast->run_factor * conclusion->result->seconds, forecast->width,
        region_of(conclusion->question, forecast->path), forecast->cause};
    int count =
        jm_estimate_find_groups(&worst->estimate, &conclusion->attribution->timeline, groups);
    for (int i = 0; i < count; i++) {
        if (add_group(conclusion, &groups[i]) != 0)
            return -ENOMEM;
    }
    return count < 0 ? count : 0;
}

int jm_attribution_conclude(struct jm_attribution *attribution,
                            const struct jm_attribution_question *question,
                            struct jm_result *result)
{
    struct conclusion conclusion = {attribution, question, result,
                                    calloc(attribution->count + 1, sizeof *conclusion.answers)};
    if (!conclusion.answers)
        return jm_out_of_memory();
    int status = 0;
    for (size_t c = 0; c < attribution->count && status == 0; c++)
        status = conclude_channel(&conclusion, c);
    if (status == 0)
        status = judge_wholes(&conclusion);
    if (status == 0 && attribution->kernels)
        status = add_all_kernels(&conclusion);
    for (size_t c = 0; c < attribution->count && status == 0; c++)
        status = take_calls_and_regions(&conclusion, c);
    if (status == 0)
        status = add_forecast_and_groups(&conclusion);
    for (size_t c = 0; c < attribution->count; c++) {
        jm_estimate_free(&conclusion.answers[c].estimate);
        jm_traced_free(conclusion.answers[c].copy);
    }
    free(conclusion.answers);
    if (question->regions)
        jm_history_merge(
            &result->history, &attribution->occupancy.history,
            &(struct jm_history_mapping){.regions = question->regions,
                                         .region_count = question->paths,
                                         .until = question->until - attribution->timeline.begin});
    return status;
}
