#include "attribute/wholes.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

/* Two sensors of one thing may differ by this much from their gain errors alone. */
static const double LEAST_PART_OF_PARTS = 0.85;

static const char WHOLE_WARNING[] =
    "the total is that of the whole %s, since its parts cannot all be measured on their own.";

static const char *scope_of(enum jm_kind kind)
{
    return kind == JM_KIND_MODULE ? "module" : "machine";
}

int jm_result_warn_of_whole(struct jm_result *result, size_t index)
{
    const struct jm_result_channel *channel = &result->channels.at[index];
    return channel->in_total && jm_kind_is_whole(channel->kind)
               ? jm_result_warn(result, WHOLE_WARNING, scope_of(channel->kind))
               : 0;
}

static void take_back_warning(struct jm_result *result, enum jm_kind kind)
{
    char warning[sizeof WHOLE_WARNING + 8];
    size_t kept = 0;
    for (size_t c = 0; c < result->channels.count; c++) {
        if (result->channels.at[c].kind == kind && result->channels.at[c].in_total)
            return;
    }
    jm_format_into(warning, sizeof warning, WHOLE_WARNING, scope_of(kind));
    for (size_t i = 0; i < result->warnings.count; i++) {
        if (strcmp(result->warnings.at[i], warning) == 0)
            free(result->warnings.at[i]);
        else
            result->warnings.at[kept++] = result->warnings.at[i];
    }
    result->warnings.count = kept;
}

static int container_of(const struct jm_result *result, size_t part)
{
    const char *inside = result->channels.at[part].inside;
    return inside ? jm_result_find_channel(result, inside) : -1;
}

/* A whole that is of no one host may be of them all. */
static bool shares_host(const struct jm_result *result, size_t whole, size_t other)
{
    uint32_t host = result->channels.at[whole].host;
    return host == 0 || host == result->channels.at[other].host;
}

static bool is_only_module(const struct jm_result *result, size_t whole)
{
    bool is_only = result->channels.at[whole].kind == JM_KIND_MODULE;
    for (size_t c = 0; c < result->channels.count && is_only; c++)
        is_only = c == whole || result->channels.at[c].kind != JM_KIND_MODULE ||
                  !shares_host(result, whole, c);
    return is_only;
}

static bool contains(const struct jm_result *result, size_t whole, size_t part)
{
    enum jm_kind kind = result->channels.at[whole].kind;
    if (!shares_host(result, whole, part))
        return false;
    if (kind == JM_KIND_NODE || kind == JM_KIND_BATTERY)
        return jm_kind_is_component(result->channels.at[part].kind);
    /* A log does not say what lies inside what. */
    if (result->kind == JM_RESULT_ANALYSIS)
        return jm_kind_is_component(result->channels.at[part].kind) &&
               is_only_module(result, whole);
    return container_of(result, part) == (int)whole;
}

bool jm_result_stands_in(const struct jm_result *result, size_t part, size_t whole)
{
    const struct jm_result_channel *channel = &result->channels.at[part];
    int container = container_of(result, part);
    return jm_kind_is_component(channel->kind) && !channel->lacking &&
           contains(result, whole, part) &&
           (container < 0 || !jm_kind_is_component(result->channels.at[container].kind));
}

bool jm_is_less_than_parts(struct jm_quantity whole, struct jm_quantity parts)
{
    return whole.value < parts.value - fmax(parts.uncertainty, 0);
}

/* Components add up. Other parts may overlap, so only the largest counts. */
static struct jm_quantity energy_of_parts(const struct jm_result *result, size_t whole)
{
    struct jm_quantity sum = JM_MISSING, largest = JM_MISSING;
    for (size_t c = 0; c < result->channels.count; c++) {
        struct jm_quantity energy = result->channels.at[c].energy;
        if (jm_result_stands_in(result, c, whole))
            sum = jm_quantity_sum(sum, energy);
        else if (contains(result, whole, c) && !jm_is_missing(energy) &&
                 !(energy.value <= largest.value))
            largest = energy;
    }
    return jm_is_missing(sum) || largest.value > sum.value ? largest : sum;
}

static bool has_stand_in(const struct jm_result *result, size_t whole)
{
    for (size_t c = 0; c < result->channels.count; c++) {
        if (jm_result_stands_in(result, c, whole) && !jm_is_missing(result->channels.at[c].energy))
            return true;
    }
    return false;
}

/* The total is then partial, since that of another run on this machine may be the whole's. */
static int hand_over(struct jm_result *result, size_t whole, const char *cause)
{
    struct jm_result_channel *channel = &result->channels.at[whole];
    bool has_processor = false;
    for (size_t c = 0; c < result->channels.count; c++) {
        struct jm_result_channel *part = &result->channels.at[c];
        if (!jm_result_stands_in(result, c, whole))
            continue;
        part->in_total = true;
        has_processor |= part->kind == JM_KIND_CPU && !jm_is_missing(part->energy);
    }
    channel->in_total = false;
    channel->lacking = true;
    take_back_warning(result, channel->kind);
    return jm_result_warn(
        result,
        "%s is not used as the total, since %s. The total is the sum of its parts instead%s.",
        channel->name, cause, has_processor ? "" : ", and the processor is not measured");
}

static int disbelieve(struct jm_result *result, size_t index, const char *cause,
                      struct jm_diagnosis *diagnosis)
{
    diagnosis->unusable = true;
    result->channels.at[index].energy = JM_MISSING;
    return jm_result_explain(result, index, cause, "", "Its figures are left out.");
}

static int judge_channel(struct jm_result *result, size_t index, double seconds,
                         struct jm_diagnosis *diagnosis)
{
    struct jm_result_channel *channel = &result->channels.at[index];
    struct jm_quantity own = channel->energy, parts = energy_of_parts(result, index);
    char cause[256] = "";
    /* A log's rows each cover their own time, however few they are. */
    bool is_slow =
        !jm_is_missing(own) && channel->period > seconds && result->kind != JM_RESULT_ANALYSIS;
    bool is_less = jm_is_less_than_parts(own, parts);
    bool is_far_less =
        !(own.flags & JM_GAP) &&
        own.value + own.uncertainty < LEAST_PART_OF_PARTS * (parts.value - parts.uncertainty);
    if (jm_is_missing(own))
        jm_format_into(cause, sizeof cause, "%s",
                       channel->reason ? channel->reason : "its readings do not cover that time");
    else if (is_slow)
        jm_format_into(cause, sizeof cause, "it averages over %s, which is longer than the run",
                       jm_period_text(channel->period).text);
    else if (is_less)
        jm_format_into(cause, sizeof cause,
                       "it reads %.0f W, which is less than the %.0f W of its parts",
                       own.value / seconds, parts.value / seconds);

    if (cause[0] && channel->in_total && jm_kind_is_whole(channel->kind) &&
        has_stand_in(result, index) && hand_over(result, index, cause) != 0)
        return -ENOMEM;
    if ((is_slow && channel->period > JM_LONGEST_SETTLING) ||
        (is_far_less && !jm_kind_is_component(channel->kind)))
        return disbelieve(result, index, cause, diagnosis);
    if (!is_far_less)
        return 0;
    /* Between a package and its cores there is no telling which is wrong. */
    diagnosis->error += (parts.value + parts.uncertainty) / jm_max(own.value, 1e-9) - 1;
    return jm_result_warn(result, "%s: %s. One of them is wrong, so its ± is widened.",
                          channel->name, cause);
}

int jm_result_judge_wholes(struct jm_result *result, double seconds, struct jm_diagnosis *diagnoses)
{
    int status = 0;
    for (size_t c = 0; c < result->channels.count && status == 0; c++)
        status = judge_channel(result, c, seconds, &diagnoses[c]);
    return status;
}
