#include "cli/logs/judging.h"

#include "base/number.h"

/* A column such as turbostat's PkgWatt adds up the machine's packages. */
enum { MOST_PACKAGES = 8 };

static void judge_power(struct jm_log_channel *channel)
{
    struct jm_sample *samples = channel->samples.at;
    struct jm_judgement again = {0};
    size_t kept = 0;
    for (size_t i = 0; i < channel->samples.count; i++)
        jm_judge_power(&channel->judgement, channel->range, samples[i].value);
    if (channel->judgement.disbelieved == 0 || jm_judgement_condemns(&channel->judgement, false))
        return;
    for (size_t i = 0; i < channel->samples.count; i++) {
        if (jm_judge_power(&again, channel->range, samples[i].value))
            samples[kept++] = samples[i];
    }
    channel->samples.count = kept;
}

/* Keeps the rows from `first` to `end` as a series of their own. Returns how many are then kept. */
static size_t keep_as_restart(struct jm_sample *samples, size_t kept, size_t first, size_t end)
{
    double start = samples[first].value;
    /* A restart shows as a fall, so there must be something to fall from. */
    while (kept > 0 && samples[kept - 1].value <= 0)
        kept--;
    for (size_t i = first; i < end; i++)
        samples[kept++] = (struct jm_sample){samples[i].time, samples[i].value - start};
    return kept;
}

static void judge_counter(struct jm_log_channel *channel)
{
    struct jm_sample *samples = channel->samples.at;
    size_t kept = 0, leap = 0, count = channel->samples.count;
    /* A logger may write a cached value, and its stamps may be as coarse as its rows. */
    struct jm_counter_judge judge = {.counts_per_joule = 1,
                                     .wrap = channel->wrap,
                                     .staleness = 2 * jm_log_spacing(channel, false)};
    for (size_t i = 0; i < count; i++) {
        double total = judge.total;
        enum jm_step step = jm_judge_count(&judge, &channel->judgement, channel->range,
                                           samples[i].value, samples[i].time);
        if (step == JM_STEP_LEAPT) {
            leap = i;
        } else if (step == JM_STEP_RESTARTED) {
            kept = keep_as_restart(samples, kept, leap, i + 1);
        } else if (step != JM_STEP_HELD) {
            double value =
                kept > 0 ? samples[kept - 1].value + (judge.total - total) : samples[i].value;
            samples[kept++] = (struct jm_sample){samples[i].time, value};
        }
    }
    /* The log has ended before the judge could tell. */
    if (judge.is_holding && !channel->judgement.is_racing)
        kept = keep_as_restart(samples, kept, leap, count);
    channel->samples.count = kept;
}

static struct jm_range range_of(const struct jm_log_channel *channel)
{
    /* A column that does not say what it measures is still held to its limit, and to itself. */
    enum { LEAST_SPIKE = 100 };
    bool is_unknown = channel->kind == JM_KIND_UNKNOWN;
    struct jm_range range = jm_range_of(channel->kind, channel->limit_watts, channel->product);
    if (is_unknown && channel->limit_watts > 0)
        range.most_watts = 2 * channel->limit_watts;
    else if (is_unknown)
        range.most_watts = jm_max(jm_range_of(JM_KIND_NODE, 0, "").most_watts,
                                  LEAST_SPIKE * jm_log_high_watts(channel));
    else if (channel->limit_watts == 0 &&
             (channel->may_be_sum ||
              (channel->kind != JM_KIND_GPU && channel->kind != JM_KIND_BATTERY)))
        range.most_watts *= MOST_PACKAGES;
    return range;
}

void jm_log_judge(struct jm_log_channel *channel)
{
    channel->range = range_of(channel);
    if (channel->reading == JM_ENERGY_COUNTER)
        judge_counter(channel);
    else
        judge_power(channel);
}
