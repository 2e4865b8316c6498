#include "report/columns.h"

#include "base/number.h"
#include "result/labels.h"
#include "sources/selection.h"

#include <stdlib.h>
#include <string.h>

enum column_kind {
    CALLS,
    THREADS,
    TIME,
    TIME_PERCENT,
    SELF,
    SELF_PERCENT,
    LONGEST,
    GPU_TIME,
    MEAN,
    MIN,
    MAX,
    STDDEV,
    ENERGY,
    ENERGY_PERCENT,
    SELF_ENERGY,
    SHARE,
    PER_CALL,
    POWER,
    ABOVE_IDLE,
    CARBON,
    RANKS,
    RANK_MIN,
    RANK_MEAN,
    RANK_MAX,
    MIN_RANK,
    MAX_RANK,
    IMBALANCE,
    FLAGS,
    FIXED_KINDS,
    CHANNEL = FIXED_KINDS,
    GAUGE,
    SELF_GAUGE
};

static const char *const column_names[FIXED_KINDS] = {
    "calls",       "threads",   "time",        "time%",    "self",       "self%",     "longest",
    "gpu-time",    "mean",      "min",         "max",      "stddev",     "energy",    "energy%",
    "self-energy", "share",     "energy/call", "power",    "above-idle", "carbon",    "ranks",
    "rank-min",    "rank-mean", "rank-max",    "min-rank", "max-rank",   "imbalance", "flags"};

struct column {
    enum column_kind kind;
    char *heading;
    const char *subject; /* the channel's or gauge's name, within the heading */
};

typedef JM_ARRAY(struct column) column_list;

static bool is_builtin_gauge(const char *name)
{
    return strcmp(name, "rss") == 0 || strcmp(name, "heap") == 0 || strcmp(name, "cpu-time") == 0 ||
           strcmp(name, "cycles") == 0;
}

static int classify(struct column *column)
{
    const char *name = column->heading;
    for (column->kind = 0; column->kind < FIXED_KINDS; column->kind++) {
        if (strcmp(name, column_names[column->kind]) == 0)
            return 0;
    }
    bool own = jm_starts_with(name, "self-");
    const char *gauge = own ? name + strlen("self-") : name;
    if (jm_starts_with(gauge, "gauge:") || is_builtin_gauge(gauge)) {
        column->kind = own ? SELF_GAUGE : GAUGE;
        column->subject = is_builtin_gauge(gauge) ? gauge : gauge + strlen("gauge:");
        return 0;
    }
    column->subject = name;
    if (!strchr(name, '+') && jm_selection_kinds(name) > 0 && strcmp(name, "all") != 0)
        return 0;
    struct jm_text known = {0};
    for (size_t i = 0; i < FIXED_KINDS; i++)
        jm_text_printf(&known, "%s, ", column_names[i]);
    jm_error_set("unknown column \"%s\": choose from %sa channel such as gpu:0, or a gauge such as "
                 "rss, self-rss or gauge:NAME",
                 name, jm_text_string(&known));
    jm_text_free(&known);
    return -EINVAL;
}

static void free_columns(column_list *columns)
{
    for (size_t i = 0; i < columns->count; i++)
        free(columns->at[i].heading);
    free(columns->at);
}

static int parse(const char *list, column_list *columns)
{
    for (int status = 0; list;) {
        list = jm_skip_space(list);
        size_t length = strcspn(list, ","), kept = length;
        while (kept > 0 && list[kept - 1] == ' ')
            kept--;
        if (JM_EXTEND(*columns, columns->count + 1) != 0)
            return -ENOMEM;
        struct column *column = &columns->at[columns->count - 1];
        column->heading = strndup(list, kept);
        if ((status = column->heading ? classify(column) : jm_out_of_memory()) != 0)
            return status;
        list = list[length] ? &list[length + 1] : NULL;
    }
    return 0;
}

int jm_columns_check(const char *list)
{
    column_list columns = {0};
    int status = list && *list ? parse(list, &columns) : 0;
    free_columns(&columns);
    return status;
}

static int add_gauge_columns(const struct jm_result *result, column_list *columns)
{
    for (size_t g = 0; g < result->gauges.count; g++) {
        char *heading = strdup(result->gauges.at[g].name);
        if (!heading || JM_APPEND(*columns, (struct column){GAUGE, heading, heading}) != 0) {
            free(heading);
            return jm_out_of_memory();
        }
    }
    return 0;
}

static int choose_defaults(const struct jm_derived *derived, bool is_wide, column_list *columns)
{
    const struct jm_result *result = derived->result;
    bool has_idle = false, has_kernels = false;
    bool threaded = false, nested = false, repeated = false, shared = false, has_energy = false;
    for (size_t i = 0; i < result->regions.count; i++) {
        const struct jm_result_region *region = &result->regions.at[i];
        struct jm_quantity energy = jm_result_total(result, region, JM_INCLUSIVE);
        threaded |= region->threads > 1;
        nested |= region->parent != JM_TOP_LEVEL;
        has_kernels |= region->gpu_seconds > 0;
        repeated |= region->calls > 1;
        shared |= energy.flags & JM_SHARED;
        has_energy |= !jm_is_missing(energy);
        has_idle |=
            derived->idle && !jm_is_missing(jm_total_above_idle(result, region, derived->idle));
    }
    char list[128];
    jm_format_into(list, sizeof list, "calls,%s%s%s%s%s%s%s",
                   threaded ? "threads,time,longest" : "time,time%", nested ? ",self" : "",
                   repeated ? ",mean" : "", has_kernels ? ",gpu-time" : "",
                   !has_energy ? ""
                   : shared    ? ",energy,share,power"
                               : ",energy,power",
                   has_energy && is_wide && nested ? ",self-energy" : "",
                   has_energy && is_wide && repeated ? ",energy/call" : "");
    if (result->ranks > 0)
        jm_format_into(list, sizeof list,
                       "ranks,calls,rank-min,rank-mean,rank-max,max-rank,imbalance%s",
                       has_energy ? ",energy" : "");
    int status = parse(list, columns);
    if (status == 0 && has_idle)
        status = parse("above-idle", columns);
    if (status == 0 && has_energy && is_wide && result->labels.has_carbon)
        status = parse("carbon", columns);
    if (status == 0)
        status = add_gauge_columns(result, columns);
    return status == 0 ? parse("flags", columns) : status;
}

struct jm_quantity jm_mean_power(struct jm_quantity energy, double seconds)
{
    if (!(seconds > 0))
        return JM_MISSING;
    return (struct jm_quantity){energy.value / seconds, energy.uncertainty / seconds, energy.flags};
}

/* One channel, or the sum over a kind such as "gpu". In a job, over all nodes. */
static struct jm_quantity channel_energy(const struct jm_result *result,
                                         const struct jm_result_region *region, const char *name)
{
    if (strcmp(name, "total") == 0)
        return jm_result_total(result, region, JM_INCLUSIVE);
    struct jm_quantity sum = JM_MISSING;
    for (size_t c = 0; c < result->channels.count; c++) {
        const char *whole = result->channels.at[c].name,
                   *other =
                       result->ranks > 0 && strrchr(whole, '/') ? strrchr(whole, '/') + 1 : whole;
        struct jm_quantity part = region->energy[c].of[JM_INCLUSIVE];
        bool is_named = strcmp(name, jm_kind_name(result->channels.at[c].kind)) == 0 ||
                        jm_result_channel_is_cuda(&result->channels.at[c], name) ||
                        (jm_starts_with(other, name) && strchr("#", other[strlen(name)]));
        if (!is_named || part.flags & JM_NOT_CHARGED)
            continue;
        if (jm_is_missing(part))
            return JM_MISSING;
        sum = jm_quantity_sum(sum, part);
    }
    return sum;
}

/* A region that only launches kernels is over long before they are, so each has its own time. */
static struct jm_quantity region_power(const struct jm_result *result,
                                       const struct jm_result_region *region,
                                       struct jm_quantity total)
{
    if (!(region->gpu_seconds > 0) || jm_is_missing(total))
        return jm_mean_power(total, region->seconds);
    struct jm_quantity power = {0, 0, total.flags};
    for (size_t c = 0; c < result->channels.count; c++) {
        const struct jm_result_channel *channel = &result->channels.at[c];
        struct jm_quantity part =
            jm_mean_power(region->energy[c].of[JM_INCLUSIVE],
                          channel->kind == JM_KIND_GPU ? region->gpu_seconds : region->seconds);
        if (channel->in_total && !jm_is_missing(part)) {
            power.value += part.value;
            power.uncertainty += part.uncertainty;
        }
    }
    return power;
}

static struct jm_figure gauge_figure(const struct jm_result *result,
                                     const struct jm_result_region *region,
                                     const struct column *column)
{
    int g = jm_result_find_gauge(result, column->subject);
    if (g < 0)
        return jm_figure_exact(NAN, "");
    return jm_figure_exact(column->kind == GAUGE ? region->gauges[g].inclusive
                                                 : region->gauges[g].exclusive,
                           result->gauges.at[g].unit);
}

static struct jm_figure rank_figure(const struct jm_result *result,
                                    const struct jm_result_region *region, enum column_kind kind)
{
    struct jm_spread seconds =
        region->across ? region->across->seconds : jm_spread_of(region->seconds, 0);
    if (kind == RANKS || kind == MIN_RANK || kind == MAX_RANK)
        return jm_figure_count(kind == RANKS      ? seconds.count
                               : kind == MIN_RANK ? seconds.min_rank
                                                  : seconds.max_rank);
    /* Nothing differs in a region that only one of the job's ranks had. */
    if (seconds.count == 1 && result->ranks > 1 && kind != RANK_MEAN)
        return JM_NO_FIGURE;
    if (kind == IMBALANCE)
        return jm_figure_percent(jm_spread_imbalance(&seconds), 1);
    return jm_figure_exact(kind == RANK_MIN   ? seconds.min
                           : kind == RANK_MAX ? seconds.max
                                              : jm_spread_mean(&seconds),
                           "s");
}

static struct jm_figure figure_for(const struct jm_derived *derived,
                                   const struct jm_result_region *region,
                                   const struct column *column)
{
    const struct jm_result *result = derived->result;
    jm_stats calls = jm_moments_to_stats(&region->call_seconds);
    struct jm_quantity energy = jm_result_total(result, region, JM_INCLUSIVE);
    double whole = result->seconds * (result->ranks > 0 ? result->ranks : 1);
    if (column->kind >= RANKS && column->kind <= IMBALANCE)
        return rank_figure(result, region, column->kind);
    switch (column->kind) {
    case CALLS:
        return jm_figure_count(region->calls);
    case THREADS:
        return jm_figure_count(region->threads);
    case TIME:
        return jm_figure_exact(region->seconds, "s");
    case TIME_PERCENT:
        return jm_figure_percent(region->seconds, whole);
    case SELF:
        return jm_figure_exact(region->exclusive_seconds, "s");
    case SELF_PERCENT:
        return jm_figure_percent(region->exclusive_seconds, whole);
    case LONGEST:
        return jm_figure_exact(region->longest_thread_seconds, "s");
    case GPU_TIME:
        return region->gpu_seconds > 0 ? jm_figure_exact(region->gpu_seconds, "s") : JM_NO_FIGURE;
    case MEAN:
        return jm_figure_exact(calls.mean, "s");
    case MIN:
        return jm_figure_exact(calls.min, "s");
    case MAX:
        return jm_figure_exact(calls.max, "s");
    case STDDEV:
        return jm_figure_exact(calls.count > 1 ? calls.stddev : NAN, "s");
    case ENERGY:
        return jm_figure_or_bound(energy, "J");
    case ENERGY_PERCENT:
        return jm_figure_percent(energy.value, jm_result_total(result, NULL, JM_INCLUSIVE).value);
    case SELF_ENERGY:
        return jm_figure_or_bound(jm_result_total(result, region, JM_EXCLUSIVE), "J");
    case SHARE:
        return jm_figure_or_bound(jm_result_total(result, region, JM_SHARE), "J");
    case PER_CALL:
        return jm_figure_or_bound(jm_mean_power(energy, (double)region->calls), "J");
    case POWER:
        /* With several threads the time is their sum, while the energy is the device's. */
        return region->threads > 1 || jm_is_noise(energy)
                   ? JM_NO_FIGURE
                   : jm_figure_of(region_power(result, region, energy), "W");
    case ABOVE_IDLE:
        return jm_figure_or_bound(jm_total_above_idle(result, region, derived->idle), "J");
    case CARBON:
        return jm_figure_or_bound(
            jm_carbon_grams(&result->labels, jm_region_own_part(result, region)), "g");
    case CHANNEL:
        return jm_figure_or_bound(channel_energy(result, region, column->subject), "J");
    default:
        return gauge_figure(result, region, column);
    }
}

/* The time outside the regions has no calls, and no gauge follows it. */
static struct jm_figure outside_figure(const struct jm_derived *derived,
                                       const struct jm_result_region *outside,
                                       const struct column *column)
{
    enum column_kind kind = column->kind;
    bool applies = (kind >= TIME && kind <= SELF_PERCENT) || kind == CHANNEL ||
                   (kind >= ENERGY && kind <= CARBON && kind != PER_CALL);

    /* Where kernels were traced, it also has the GPU's idle time from inside the regions. */
    if (!applies || (kind == POWER && derived->kernel_names.count > 0))
        return JM_NO_FIGURE;
    struct jm_figure figure = figure_for(derived, outside, column);
    return isnan(figure.number) ? JM_NO_FIGURE : figure;
}

struct rows {
    const struct jm_derived *derived;
    size_t depth;
    const struct jm_result_region *outside;
    column_list columns;
    struct jm_layout *layout;
};

static int add_row(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    const struct rows *rows = arg;
    if (rows->depth > 0 && depth >= rows->depth)
        return 0;
    jm_layout_row(rows->layout);
    jm_layout_text(rows->layout, 2 * (size_t)depth, region->name);
    for (size_t i = 0; i < rows->columns.count; i++) {
        if (rows->columns.at[i].kind != FLAGS) {
            jm_layout_figure(rows->layout, (region == rows->outside ? outside_figure : figure_for)(
                                               rows->derived, region, &rows->columns.at[i]));
            continue;
        }
        struct jm_text flags = {0};
        jm_flags_write(&flags, jm_result_total(rows->derived->result, region, JM_INCLUSIVE).flags,
                       "", ", ");
        if (region->open_calls > 0)
            jm_text_add(&flags, flags.length > 0 ? ", open" : "open");
        jm_layout_taking_text(rows->layout, &flags);
    }
    return 0;
}

static int add_outside(struct rows rows)
{
    const struct jm_result *result = rows.derived->result;
    double seconds = jm_outside_seconds(result).value;
    struct jm_result_region outside = {JM_OUTSIDE_NAME, JM_TOP_LEVEL, .seconds = seconds,
                                       .exclusive_seconds = seconds,
                                       .energy = rows.derived->outside};
    rows.outside = &outside;
    bool is_known = outside.energy &&
                    (seconds > 0 || jm_result_total(result, &outside, JM_INCLUSIVE).value > 0);
    return is_known ? add_row(&outside, 0, &rows) : 0;
}

int jm_columns_lay_out(const struct jm_derived *derived, const struct jm_report_options *options,
                       bool is_wide, struct jm_layout *layout)
{
    struct rows rows = {derived, options->depth, .layout = layout};
    int status = options->columns && *options->columns
                     ? parse(options->columns, &rows.columns)
                     : choose_defaults(derived, is_wide, &rows.columns);
    if (status == 0) {
        jm_layout_heading(layout, "region");
        for (size_t i = 0; i < rows.columns.count; i++)
            jm_layout_heading(layout, rows.columns.at[i].heading);
        status = jm_result_walk(derived->result, add_row, &rows);
    }
    if (status == 0)
        status = add_outside(rows);
    free_columns(&rows.columns);
    return status;
}
