#include "cli/profile/shares.h"

#include "base/number.h"
#include "result/functions.h"

#include <stdlib.h>
#include <string.h>

/* One function's power differs between its callers by this part of what two functions do. */
static const double BETWEEN_CALLERS = 0.5;

/*
 * The standard deviation of functions' powers that the readings do not show, as a part of the mean:
 * 95 % of them then lie within 40 % of it, as a spin-wait and a vector loop do on one core.
 */
static const double USUAL_SPREAD = 0.2;

/*
 * Powers that were flattened still show some of their contrast. The true spread is taken to be the
 * usual one and this many times what shows, up to this part of the mean: more would go below zero.
 */
static const double UNFLATTENED = 3, WIDEST_SPREAD = 0.5;

/* Two paths are mixed if they alternate in this part of the rarer one's samples, and a few more. */
static const double MIXED = 0.1, CHANCE = 3;

/* What one of the result's channels gives to each path. */
struct channel {
    const struct cli_domain *domain; /* NULL if it has no energy */
    struct jm_quantity whole, idle;
    bool is_in_total;
    double joules[CLI_TALLY_PATHS];
    uint32_t flags[CLI_TALLY_PATHS];
    double covariance[CLI_TALLY_PATHS][CLI_TALLY_PATHS];
    /* Standard deviations of a lane's watts: between keys, and between those that are mixed. */
    double spread, mixed_spread;
};

struct cli_shares {
    struct cli_tally *tally;
    double period, end;
    struct cli_weight (*sum)[CLI_TALLY_PATHS]; /* for each domain */
    double seconds;
    size_t count;
    struct channel channels[];
};

static double watts_of(const struct channel *channel, uint32_t path)
{
    double seconds = channel->domain->of_paths[path].seconds;
    return seconds > 0 ? channel->joules[path] / seconds : NAN;
}

/* The spread of the fitted powers among paths that alternate with each other. */
static double mixed_contrast(const struct cli_tally *tally, const struct channel *channel)
{
    double squares = 0, weights = 0;
    for (uint32_t p = 0; p < tally->paths; p++) {
        for (uint32_t q = 0; q < p; q++) {
            double weight = -channel->domain->mixing[p][q];
            double difference = watts_of(channel, p) - watts_of(channel, q);
            if (weight > 0 && !isnan(difference)) {
                squares += weight * difference * difference / 2;
                weights += weight;
            }
        }
    }
    return weights > 0 ? sqrt(squares / weights) : 0;
}

static void find_spreads(const struct cli_tally *tally, struct channel *channel)
{
    double joules = 0, seconds = 0, squares = 0;
    for (uint32_t p = 0; p < tally->paths; p++) {
        double own = channel->domain->of_paths[p].seconds;
        if (!(own > 0) || isnan(channel->joules[p]))
            continue;
        joules += channel->joules[p];
        seconds += own;
        squares += jm_square(channel->joules[p]) / own;
    }
    if (seconds == 0)
        return;
    double mean = joules / seconds, usual = USUAL_SPREAD * mean;
    double seen = sqrt(jm_max(0, squares / seconds - mean * mean));
    channel->spread = jm_max(usual, seen);
    double contrast = mixed_contrast(tally, channel);
    channel->mixed_spread =
        jm_max(contrast, jm_min(usual + UNFLATTENED * contrast, WIDEST_SPREAD * mean));
}

/* The result's own figure for the channel sets the scale, since it rests on the plain counter. */
static void take_estimate(const struct cli_tally *tally, const struct jm_estimate *estimate,
                          struct channel *channel)
{
    const struct jm_path_energy *paths = estimate->paths.at;
    double joules = paths[0].exclusive.value;
    for (uint32_t p = 0; p < tally->paths; p++)
        joules += jm_is_missing(paths[p + 1].inclusive) ? 0 : paths[p + 1].inclusive.value;
    double scale = joules > 0 ? channel->whole.value / joules : joules;
    channel->idle = paths[0].exclusive;
    channel->idle.value *= scale;
    channel->idle.uncertainty *= scale;
    for (uint32_t p = 0; p < tally->paths; p++) {
        channel->joules[p] = scale * paths[p + 1].inclusive.value;
        channel->flags[p] = paths[p + 1].inclusive.flags;
        for (uint32_t q = 0; q < tally->paths; q++)
            channel->covariance[p][q] =
                scale * scale * jm_estimate_covariance(estimate, p + 1, q + 1);
        channel->covariance[p][p] =
            jm_max(channel->covariance[p][p],
                   jm_square(scale * paths[p + 1].inclusive.uncertainty / JM_95_PERCENT));
    }
    find_spreads(tally, channel);
}

/* An estimate from CPU time has one power for everything. */
static void divide_by_time(const struct cli_tally *tally, struct channel *channel)
{
    double seconds = 0;
    channel->domain = tally->domains.at;
    channel->idle = jm_exactly(0);
    for (uint32_t p = 0; p < tally->paths; p++)
        seconds += channel->domain->of_paths[p].seconds;
    for (uint32_t p = 0; p < tally->paths && seconds > 0; p++)
        channel->joules[p] = channel->whole.value * channel->domain->of_paths[p].seconds / seconds;
}

static int take_channel(struct cli_shares *shares, size_t c, const struct jm_result *result)
{
    struct cli_tally *tally = shares->tally;
    const struct jm_channel *source = &tally->session->machine.channels.at[c];
    int index = jm_result_find_channel(result, source->name);
    if (index < 0 || jm_is_missing(result->channels.at[index].energy))
        return 0;
    struct channel *channel = &shares->channels[index];
    channel->whole = result->channels.at[index].energy;
    if (source->kind == JM_KIND_ESTIMATE) {
        divide_by_time(tally, channel);
        return 0;
    }
    for (size_t d = 0; d < tally->domains.count; d++) {
        if (tally->domains.at[d].channels & JM_CHANNEL_BIT(c))
            channel->domain = &tally->domains.at[d];
    }
    struct jm_estimate estimate = {0};
    int status = jm_measurement_finish(tally->measurement, c, shares->end, &estimate);
    if (status == 0)
        take_estimate(tally, &estimate, channel);
    jm_estimate_free(&estimate);
    return status;
}

int cli_shares_new(struct cli_shares **created, struct cli_tally *tally, double period,
                   const struct jm_result *result)
{
    struct cli_shares *shares =
        calloc(1, sizeof *shares + result->channels.count * sizeof *shares->channels);
    *created = NULL;
    if (!shares)
        return jm_out_of_memory();
    shares->tally = tally;
    shares->period = period;
    shares->end = result->begin + result->seconds;
    shares->count = result->channels.count;
    shares->sum = calloc(tally->domains.count, sizeof *shares->sum);
    for (size_t c = 0; c < shares->count; c++)
        shares->channels[c].is_in_total = result->channels.at[c].in_total;
    int status = shares->sum ? cli_tally_end(tally, shares->end) : jm_out_of_memory();
    JM_FOR_EACH_CHANNEL (c, jm_session_channels(tally->session))
        status = status == 0 ? take_channel(shares, c, result) : status;
    if (status != 0)
        cli_shares_free(shares);
    *created = status == 0 ? shares : NULL;
    return status;
}

void cli_shares_free(struct cli_shares *shares)
{
    if (shares)
        free(shares->sum);
    free(shares);
}

void cli_shares_clear(struct cli_shares *shares)
{
    memset(shares->sum, 0, shares->tally->domains.count * sizeof *shares->sum);
    shares->seconds = 0;
}

static uint32_t path_of(const struct cli_tally *tally, uint32_t item, size_t is_own)
{
    return is_own ? tally->keys.at[tally->items.at[item].key].path : 0;
}

void cli_shares_add(struct cli_shares *shares, uint32_t item)
{
    const struct cli_tally *tally = shares->tally;
    shares->seconds += tally->items.at[item].seconds;
    for (size_t d = 0; d < tally->domains.count; d++) {
        for (size_t is_own = 0; is_own < 2; is_own++) {
            struct cli_weight weight = tally->domains.at[d].of_items.at[2 * (size_t)item + is_own];
            struct cli_weight *sum = &shares->sum[d][path_of(tally, item, is_own)];
            sum->seconds += weight.seconds;
            sum->divided += weight.divided;
        }
    }
}

double cli_shares_seconds(const struct cli_shares *shares)
{
    return shares->seconds;
}

/* The part of a path's energy that a weight gets: midway between the two ways to weigh. */
struct part {
    double middle, reach;
};

static struct part part_of(struct cli_weight weight, struct cli_weight whole)
{
    if (!(weight.seconds > 0 && whole.seconds > 0 && whole.divided > 0))
        return (struct part){0, 0};
    double plain = weight.seconds / whole.seconds, divided = weight.divided / whole.divided;
    return (struct part){(plain + divided) / 2, (plain - divided) / 2};
}

static struct jm_quantity completed(const struct channel *channel, struct jm_quantity energy)
{
    energy.flags = (energy.flags | channel->whole.flags) & ~(uint32_t)JM_BELOW_RESOLUTION;
    if (jm_is_missing(energy))
        return (struct jm_quantity){NAN, NAN, energy.flags};
    double of_whole = channel->whole.value > 0 && channel->whole.uncertainty > 0
                          ? channel->whole.uncertainty / channel->whole.value
                          : 0;
    energy.uncertainty = jm_min(hypot(energy.uncertainty, of_whole * energy.value), energy.value);
    if (energy.value > 0 && jm_is_unresolved(energy))
        energy.flags |= JM_BELOW_RESOLUTION;
    return energy;
}

static struct jm_quantity energy_on(const struct cli_shares *shares, const struct channel *channel,
                                    struct jm_quantity seconds)
{
    const struct cli_domain *domain = channel->domain;
    const struct cli_weight *sum = shares->sum[domain - shares->tally->domains.at];
    struct jm_quantity energy = {0, 0, seconds.flags};
    double parts[CLI_TALLY_PATHS], mixed[CLI_TALLY_PATHS] = {0}, variance = 0, reach = 0;
    for (uint32_t p = 0; p < shares->tally->paths; p++) {
        struct part part = part_of(sum[p], domain->of_paths[p]);
        parts[p] = part.middle;
        if (part.middle == 0)
            continue;
        energy.value += part.middle * channel->joules[p];
        energy.flags |= channel->flags[p];
        reach += part.reach * channel->joules[p];
        /* The fit's error; and the part's own power may differ from the rest of its path's. */
        for (uint32_t q = 0; q <= p; q++) {
            if (parts[q] > 0)
                variance += (q < p ? 2 : 1) * parts[p] * parts[q] * channel->covariance[p][q];
        }
        variance += jm_square(channel->spread * (p > 0 ? BETWEEN_CALLERS : 1) * sum[p].seconds) *
                    jm_max(0, 1 - part.middle);
        for (uint32_t q = 0; q < shares->tally->paths; q++)
            mixed[q] += part.middle * domain->mixing[p][q] * shares->period;
    }
    /* At worst the fit gives all that alternates faster than the sampling one mean power. */
    for (uint32_t q = 0; q < shares->tally->paths; q++)
        variance += jm_square(channel->mixed_spread * mixed[q]);
    double counting = seconds.value > 0 ? energy.value * seconds.uncertainty / seconds.value : 0;
    energy.uncertainty = hypot(JM_95_PERCENT * sqrt(jm_max(0, variance)), hypot(counting, reach));
    return completed(channel, energy);
}

void cli_shares_energy(const struct cli_shares *shares, struct jm_quantity seconds,
                       struct jm_energies *energy, enum jm_energy_kind kind)
{
    for (size_t c = 0; c < shares->count; c++) {
        if (shares->channels[c].domain)
            energy[c].of[kind] = energy_on(shares, &shares->channels[c], seconds);
    }
}

double cli_shares_joules(const struct cli_shares *shares, uint32_t item)
{
    double joules = 0;
    bool is_known = false;
    for (const struct channel *channel = shares->channels;
         channel < shares->channels + shares->count; channel++) {
        for (size_t is_own = 0; is_own < 2 && channel->is_in_total && channel->domain; is_own++) {
            uint32_t path = path_of(shares->tally, item, is_own);
            struct part part = part_of(channel->domain->of_items.at[2 * (size_t)item + is_own],
                                       channel->domain->of_paths[path]);
            joules += isnan(channel->joules[path]) ? 0 : part.middle * channel->joules[path];
            is_known = true;
        }
    }
    return is_known ? joules : NAN;
}

int cli_shares_add_idle_row(const struct cli_shares *shares, enum jm_row_list list,
                            struct jm_result *result)
{
    int index = jm_result_add_row(result, list, JM_ROW_IDLE, NULL, NULL);
    if (index < 0)
        return index;
    struct jm_result_row *row = &result->rows[list].at[index];
    double idle = result->seconds;
    for (uint32_t p = 0; p < shares->tally->paths; p++)
        idle -= shares->tally->domains.at[0].of_paths[p].divided;
    row->seconds = jm_exactly(jm_max(0, idle));
    for (size_t c = 0; c < shares->count; c++) {
        if (shares->channels[c].domain)
            row->energy[c].of[JM_SHARE] = completed(&shares->channels[c], shares->channels[c].idle);
    }
    return 0;
}

double cli_shares_mixed_part(const struct cli_shares *shares)
{
    const struct cli_domain *all = shares->tally->domains.at;
    double mixed = 0, seconds = 0;
    for (uint32_t p = 0; p < shares->tally->paths; p++) {
        mixed += all->mixing[p][p] * shares->period;
        seconds += all->of_paths[p].seconds;
    }
    return seconds > 0 ? mixed / seconds : 0;
}

void cli_shares_find_mixed(const struct cli_shares *shares, uint32_t sets[CLI_TALLY_PATHS])
{
    const struct cli_domain *all = shares->tally->domains.at;
    for (uint32_t p = 0; p < CLI_TALLY_PATHS; p++)
        sets[p] = p;
    for (uint32_t p = 1; p < shares->tally->paths; p++) {
        for (uint32_t q = 1; q < p; q++) {
            double rarer = jm_min(all->of_paths[p].seconds, all->of_paths[q].seconds);
            uint32_t joined = sets[p];
            if (!(-all->mixing[p][q] * shares->period > MIXED * rarer + CHANCE * shares->period))
                continue;
            for (uint32_t member = 1; member <= p; member++)
                sets[member] = sets[member] == joined ? sets[q] : sets[member];
        }
    }
}
