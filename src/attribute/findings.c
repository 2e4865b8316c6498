#include "attribute/findings.h"

#include "base/number.h"

#include <inttypes.h>
#include <string.h>

struct jm_quantity jm_with_diagnosis(struct jm_quantity energy,
                                     const struct jm_diagnosis *diagnosis)
{
    if (diagnosis->unusable)
        return JM_MISSING;
    energy.flags |= diagnosis->flags;
    /* The fit takes a region's power for steady, and a thread that waits for a CPU draws none. */
    if (diagnosis->flags & JM_MODEL_FLAGS && energy.flags & JM_BELOW_RESOLUTION &&
        !jm_is_missing(energy))
        energy.uncertainty = jm_max(energy.uncertainty, energy.value);
    if (diagnosis->error > 0)
        energy.uncertainty =
            jm_min(energy.uncertainty + diagnosis->error * energy.value, energy.value);
    if (diagnosis->error > 0 && jm_is_unresolved(energy))
        energy.flags |= JM_BELOW_RESOLUTION;
    return energy;
}

static int warn_of_contradictions(struct jm_result *result, const struct jm_result_channel *channel,
                                  const struct jm_filter *expected,
                                  const struct jm_estimate *estimate)
{
    if (!channel->in_total || channel->kind == JM_KIND_ESTIMATE)
        return 0;
    if (expected->guessed)
        return jm_result_warn(
            result,
            "%.*s: it is not known how this sensor averages or delays its readings, so its ± is "
            "wider than that of a known sensor.",
            (int)strcspn(channel->name, result->kind == JM_RESULT_ANALYSIS ? ":" : ""),
            channel->name);
    if (estimate->period_contradicted &&
        jm_result_warn(
            result,
            "%s: the sensor updates every %s, but its model says %s. The measured period is used.",
            channel->name, jm_period_text(estimate->fitted.period).text,
            jm_period_text(expected->period).text) != 0)
        return -ENOMEM;
    if (!estimate->variant_contradicted || expected->counter)
        return 0;
    struct jm_text model = {0};
    jm_filter_describe(expected, &model);
    int status = jm_result_warn(result,
                                "%s: the readings do not behave as its model says (%s). A model "
                                "that fits them is used instead (%s).",
                                channel->name, jm_text_string(&model), channel->method);
    jm_text_free(&model);
    return status;
}

int jm_result_take_estimate(struct jm_result *result, size_t index, const struct jm_model *model,
                            const struct jm_estimate *estimate)
{
    struct jm_result_channel *channel = &result->channels.at[index];
    struct jm_text method = {0};
    channel->energy = estimate->paths.at[0].inclusive;
    channel->period = estimate->fitted.period;
    jm_filter_describe(&estimate->fitted, &method);
    int status = method.failed ? jm_out_of_memory() : jm_result_set(&channel->method, method.bytes);
    jm_text_free(&method);
    if (status != 0 || jm_is_missing(channel->energy))
        return status;
    return warn_of_contradictions(result, channel, &model->readouts[estimate->primary], estimate);
}

/* Time too short for the timeline to show is not free: it is taken to draw what the rest did. */
static struct jm_quantity unless_unseen(struct jm_quantity energy, double seconds,
                                        struct jm_quantity around, double around_seconds)
{
    if (energy.value != 0 || energy.uncertainty != 0 || seconds <= 0)
        return energy;
    if (jm_is_missing(around))
        return around;
    double part = seconds / jm_max(around_seconds, seconds);
    uint32_t flags = energy.flags | (around.flags & JM_INTEGRATED) | JM_BELOW_RESOLUTION;
    return (struct jm_quantity){part * around.value, part * around.value, flags};
}

void jm_result_take_energies(struct jm_result *result, size_t channel, size_t index,
                             const struct jm_energies *energies)
{
    struct jm_result_region *region = &result->regions.at[index];
    struct jm_quantity *energy = region->energy[channel].of;
    struct jm_quantity around = result->channels.at[channel].energy;
    double around_seconds = result->seconds;
    if (region->parent != JM_TOP_LEVEL) {
        around = result->regions.at[region->parent].energy[channel].of[JM_INCLUSIVE];
        around_seconds = result->regions.at[region->parent].longest_thread_seconds;
    }
    energy[JM_INCLUSIVE] =
        unless_unseen(energies->of[JM_INCLUSIVE], region->seconds, around, around_seconds);
    energy[JM_SHARE] =
        unless_unseen(energies->of[JM_SHARE], region->seconds, around, around_seconds);
    energy[JM_EXCLUSIVE] = unless_unseen(energies->of[JM_EXCLUSIVE], region->exclusive_seconds,
                                         energy[JM_INCLUSIVE], region->longest_thread_seconds);
}

int jm_result_explain(struct jm_result *result, size_t index, const char *what, const char *cause,
                      const char *remedy)
{
    struct jm_result_channel *channel = &result->channels.at[index];
    char reason[512];
    jm_format_into(reason, sizeof reason, "%s%s%s", what, *cause ? ": " : "", cause);
    if (jm_result_set(&channel->reason, reason) != 0 ||
        jm_result_set(&channel->remedy, remedy) != 0)
        return -ENOMEM;
    /* Beside the total, a channel that is idle or slow is no cause for alarm. */
    return channel->in_total || *cause
               ? jm_result_warn(result, "%s: %s. %s", channel->name, reason, remedy)
               : 0;
}

int jm_result_take_judgement(struct jm_result *result, size_t index,
                             const struct jm_judgement *judgement, struct jm_range range,
                             bool is_counter, struct jm_diagnosis *diagnosis)
{
    char found[256];
    jm_judgement_describe(judgement, range, is_counter, found, sizeof found);
    if (jm_judgement_condemns(judgement, is_counter)) {
        diagnosis->unusable = true;
        return jm_result_explain(result, index, "it is not believed", found,
                                 "Its figures are left out.");
    }
    /* A counter makes up for a reading that is left out. For power, its neighbours must do. */
    diagnosis->error += is_counter ? 0 : jm_judgement_missed_part(judgement);
    return found[0] ? jm_result_warn(result, "%s: %s.", result->channels.at[index].name, found) : 0;
}

/* The slowest update among the channels that left these figures unresolved. */
static double blamed_period(const struct jm_result *result, const struct jm_result_region *region)
{
    double period = 0;
    for (size_t c = 0; c < result->channels.count; c++) {
        const struct jm_result_channel *channel = &result->channels.at[c];
        struct jm_quantity energy = region ? region->energy[c].of[JM_INCLUSIVE] : channel->energy;
        if (channel->in_total && energy.flags & JM_BELOW_RESOLUTION)
            period = jm_max(period, channel->period);
    }
    return period;
}

/* A region that surely has less than this part of the total keeps its flag, but gets no warning. */
static const double NEGLIGIBLE_PART = 0.001;

static bool needs_advice(const struct jm_result *result, const struct jm_result_region *region,
                         struct jm_quantity total)
{
    struct jm_quantity energy = jm_result_total(result, region, JM_INCLUSIVE);
    return energy.flags & JM_BELOW_RESOLUTION &&
           !(energy.value + energy.uncertainty < NEGLIGIBLE_PART * total.value);
}

/*
 * With this many calls and this many readings' worth of time, a region is not unresolved for being
 * too brief. A fast sensor gives a reading only at each poll, which is about this many seconds.
 */
enum { ENOUGH = 10 };
static const double USUAL_POLL = 0.02;

enum { NAMED_AT_MOST = 3 };

struct unresolved {
    struct jm_text names;
    size_t count;
    double period;
};

static void note(struct unresolved *list, const char *name, double period)
{
    if (list->count++ < NAMED_AT_MOST)
        jm_text_printf(&list->names, "%s\"%s\"", list->count > 1 ? ", " : "", name);
    list->period = jm_max(list->period, period);
}

static int advise(struct jm_result *result, struct unresolved *list, const char *advice)
{
    if (list->count > NAMED_AT_MOST)
        jm_text_printf(&list->names, " and %zu more", list->count - NAMED_AT_MOST);
    int status = list->count == 0
                     ? 0
                     : jm_result_warn(
                           result, "below-resolution: %s, on a sensor that updates every %s. %s",
                           jm_text_string(&list->names), jm_period_text(list->period).text, advice);
    jm_text_free(&list->names);
    return status;
}

static void write_duration(struct jm_text *text, double seconds)
{
    double unit = seconds < 90 ? 1 : seconds < 5400 ? 60 : 3600;
    jm_text_printf(text, seconds / unit < 9.5 ? "%.1g %s" : "%.0f %s", seconds / unit,
                   unit == 1    ? "s"
                   : unit == 60 ? "min"
                                : "h");
}

static int give_forecast(struct jm_result *result)
{
    static const char *const causes[JM_CAUSES] = {
        [JM_FEW_READINGS] = "too few readings saw it",
        [JM_SIMILAR_TIMING] = "it nearly always shares a reading with the same other work",
        [JM_SENSOR_TIMING] = "the sensor's delay and window are not known well enough",
        [JM_MODEL_FORM] = "the marks or the sensor's model do not explain the readings"};
    const struct jm_result_forecast *forecast = &result->forecast;
    if (!(forecast->uncertainty > 0) || jm_result_is_estimated(result))
        return 0;
    const struct jm_result_region *region = &result->regions.at[forecast->region];
    if (!needs_advice(result, region, jm_result_total(result, NULL, JM_INCLUSIVE)))
        return 0;
    struct jm_short_path path = jm_result_short_path(result, forecast->region);
    struct jm_text length = {0};
    write_duration(&length, forecast->run_seconds);
    int status = forecast->width <= JM_RESOLVED
                     ? jm_result_warn(result,
                                      "\"%s\" has the widest ±, mainly because %s. A run of "
                                      "about %s would narrow it to %.0f %%.",
                                      path.text, causes[forecast->cause], jm_text_string(&length),
                                      100 * JM_RESOLVED)
                     : jm_result_warn(result,
                                      "\"%s\" has the widest ±, mainly because %s. Even a run "
                                      "of %s would leave %.0f %%, so measure it alone.",
                                      path.text, causes[forecast->cause], jm_text_string(&length),
                                      100 * jm_min(1, forecast->width));
    jm_text_free(&length);
    return status;
}

static int warn_of_history(struct jm_result *result)
{
    const struct jm_history *history = &result->history;
    if (history->lacks_memory &&
        jm_result_warn(
            result, "memory ran out, so the curves of power and regions over time have gaps.") != 0)
        return -ENOMEM;
    if (history->dropped_calls == 0)
        return 0;
    return jm_result_warn(
        result,
        "the trace holds the first %zu calls, and %" PRIu64
        " more were dropped. The figures count them all. JOULEMARK_TRACE sets the number.",
        history->calls.count, history->dropped_calls);
}

int jm_result_advise(struct jm_result *result)
{
    struct unresolved brief = {0}, mingled = {0};
    if (warn_of_history(result) != 0 ||
        (result->is_unfinished &&
         jm_result_warn(result, "this is an interim report: the program was still running.") != 0))
        return -ENOMEM;
    struct jm_quantity total = jm_result_total(result, NULL, JM_INCLUSIVE);
    if (total.flags & JM_BELOW_RESOLUTION) {
        jm_text_add(&brief.names, "the total");
        brief.count = 1;
        brief.period = blamed_period(result, NULL);
    }
    for (size_t i = 0; i < result->regions.count; i++) {
        const struct jm_result_region *region = &result->regions.at[i];
        if (!needs_advice(result, region, total))
            continue;
        double period = blamed_period(result, region);
        bool is_frequent = region->calls >= ENOUGH &&
                           region->longest_thread_seconds > ENOUGH * jm_max(period, USUAL_POLL);
        note(is_frequent ? &mingled : &brief, jm_result_short_path(result, (uint32_t)i).text,
             period);
    }
    int status = advise(
        result, &brief,
        result->kind == JM_RESULT_ANALYSIS
            ? "There are too few readings of it: record more often, or repeat the work."
            : "That is too short for the sensor to measure: repeat the work, or make it longer.");
    const char *advice =
        result->groups.count > 0
            ? "The readings cannot separate it from the work just before and after it. The sum of "
              "its group is known better."
            : "The readings cannot separate it from the work just before and after it.";
    return advise(result, &mingled, advice) != 0 || give_forecast(result) != 0 ? -ENOMEM : status;
}
