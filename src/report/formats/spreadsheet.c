/* The report as one CSV table, in plain units. Missing is an empty cell. */
#include "report/writer.h"

#include "base/number.h"
#include "report/csv.h"
#include "report/figure.h"
#include "result/derived.h"
#include "result/kernel_names.h"
#include "result/labels.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static void add_number(struct jm_text *out, double number)
{
    jm_text_printf(out, isfinite(number) ? ",%.10g" : ",", number);
}

static void add_quantity(struct jm_text *out, struct jm_quantity quantity)
{
    add_number(out, quantity.value);
    add_number(out, jm_is_missing(quantity) ? NAN : jm_quantity_widened(quantity).uncertainty);
}

static void add_flags(struct jm_text *out, uint32_t flags)
{
    jm_text_add(out, ",");
    jm_flags_write(out, flags, "", " ");
}

static void add_heading(struct jm_text *out, const char *name, const char *ending)
{
    char *heading = jm_format("%s %s", name, ending);
    out->failed |= !heading;
    jm_text_add(out, ",");
    jm_csv_text(out, heading ? heading : "");
    free(heading);
}

static void add_text(struct jm_text *out, const char *text)
{
    jm_text_add(out, ",");
    jm_csv_text(out, text ? text : "");
}

/* Every row repeats these, so that the files of several runs can be joined. */
static void add_label_headings(const struct jm_result *result, struct jm_text *out)
{
    const struct jm_labels *labels = &result->labels;
    jm_text_add(out, labels->has_carbon ? ",carbon_grams,carbon_grams_uncertainty" : "");
    jm_text_add(out, labels->tags.count > 0 ? ",date" : "");
    for (size_t i = 0; i < labels->tags.count; i++)
        add_heading(out, "tag", labels->tags.at[i].key);
    jm_text_add(out, "\n");
}

static void add_labels(const struct jm_result *result, struct jm_quantity energy,
                       struct jm_text *out)
{
    const struct jm_labels *labels = &result->labels;
    if (labels->has_carbon)
        add_quantity(out, jm_carbon_grams(labels, energy));
    if (labels->tags.count > 0)
        add_text(out, jm_date_text(result->date).text);
    for (size_t i = 0; i < labels->tags.count; i++)
        add_text(out, labels->tags.at[i].value);
    jm_text_add(out, "\n");
}

static const char *const WORK_HEADINGS[] = {"amount", "joules_each", "joules_each_uncertainty",
                                            "per_second", "per_second_uncertainty"};

static void add_derived_headings(const struct jm_derived *derived, struct jm_text *out)
{
    for (size_t i = 0; i < derived->work.whole.count; i++) {
        for (size_t h = 0; h < JM_COUNT_OF(WORK_HEADINGS); h++)
            add_heading(out, derived->work.whole.at[i].unit, WORK_HEADINGS[h]);
    }
    jm_text_add(out, derived->idle ? ",joules_above_idle,joules_above_idle_uncertainty" : "");
    add_label_headings(derived->result, out);
}

/* These end a row. A NULL region is the whole result. */
static void add_derived(const struct jm_derived *derived, const struct jm_result_region *region,
                        struct jm_text *out)
{
    const struct jm_result *result = derived->result;
    uint32_t index = region ? (uint32_t)(region - result->regions.at) : JM_TOP_LEVEL;
    for (size_t i = 0; i < derived->work.whole.count; i++) {
        double amount = jm_work_amount_of(jm_work_totals_of(&derived->work, index),
                                          derived->work.whole.at[i].unit);
        struct jm_per_unit each = jm_per_unit_of(result, index, amount);
        add_number(out, amount);
        add_quantity(out, each.joules);
        add_quantity(out, each.per_second);
    }
    if (derived->idle)
        add_quantity(out, jm_total_above_idle(result, region, derived->idle));
    add_labels(result,
               region ? jm_region_own_part(result, region)
                      : jm_result_total(result, NULL, JM_INCLUSIVE),
               out);
}

static void add_nothing_derived(const struct jm_derived *derived, struct jm_quantity energy,
                                struct jm_text *out)
{
    jm_text_repeat(
        out, ',', derived->work.whole.count * JM_COUNT_OF(WORK_HEADINGS) + (derived->idle ? 2 : 0));
    add_labels(derived->result, energy, out);
}

struct sheet {
    struct jm_derived derived;
    struct jm_text *out, path;
    JM_ARRAY(size_t) lengths; /* of the path, at each depth */
};

static bool has_rows(const struct jm_result *result)
{
    size_t count = result->kernels.lists[JM_KERNELS].count;
    for (size_t list = 0; list < JM_ROW_LISTS; list++)
        count += result->rows[list].count;
    return count > 0;
}

/* The columns that only functions and kernels have. They are empty for a region. */
#define ROW_HEADINGS                                                                               \
    ",list,kind,module,file,line,pid,processes,samples,seconds_uncertainty,exclusive_seconds_"     \
    "uncertainty"
#define NO_ROW ",,,,,,,,,"

static void write_headings(const struct jm_result *result, struct jm_text *out)
{
    jm_text_add(out, "name,path,depth,calls,threads,seconds,exclusive_seconds,call_mean,call_min,"
                     "call_max,call_stddev,"
                     "joules,joules_uncertainty,exclusive_joules,exclusive_joules_uncertainty,"
                     "share_joules,share_joules_uncertainty,flags");
    jm_text_add(out, result->ranks > 0
                         ? ",ranks,rank_min,rank_mean,rank_max,min_rank,max_rank,imbalance"
                         : "");
    for (size_t c = 0; c < result->channels.count; c++) {
        add_heading(out, result->channels.at[c].name, "joules");
        add_heading(out, result->channels.at[c].name, "uncertainty");
    }
    for (size_t g = 0; g < result->gauges.count; g++) {
        add_heading(out, result->gauges.at[g].name, "inclusive");
        add_heading(out, result->gauges.at[g].name, "exclusive");
    }
    jm_text_add(out, has_rows(result) ? ROW_HEADINGS : "");
}

/* A NULL region is the whole result. */
static void add_measurements(const struct jm_result *result, const struct jm_result_region *region,
                             struct jm_text *out)
{
    for (int kind = 0; kind < JM_ENERGY_KINDS; kind++)
        add_quantity(out, region || kind == JM_INCLUSIVE
                              ? jm_result_total(result, region, (enum jm_energy_kind)kind)
                              : JM_MISSING);
    add_flags(out, jm_result_total(result, region, JM_INCLUSIVE).flags);
    if (region && region->across) {
        const struct jm_spread *spread = &region->across->seconds;
        const double figures[] = {
            spread->count,    spread->min,      jm_spread_mean(spread),     spread->max,
            spread->min_rank, spread->max_rank, jm_spread_imbalance(spread)};
        for (size_t i = 0; i < JM_COUNT_OF(figures); i++)
            add_number(out, figures[i]);
    } else if (result->ranks > 0) {
        jm_text_printf(out, ",%" PRIu32 ",,,,,,", result->ranks);
    }
    for (size_t c = 0; c < result->channels.count; c++)
        add_quantity(out,
                     region ? region->energy[c].of[JM_INCLUSIVE] : result->channels.at[c].energy);
    for (size_t g = 0; g < result->gauges.count; g++) {
        add_number(out, region ? region->gauges[g].inclusive : NAN);
        add_number(out, region ? region->gauges[g].exclusive : NAN);
    }
    if (has_rows(result))
        jm_text_add(out, region ? ",regions" NO_ROW : "," NO_ROW);
}

static void add_row_name(const struct jm_result *result, const struct jm_result_row *row,
                         struct jm_text *out)
{
    struct jm_text names = {0};
    for (size_t i = 0; i < row->members.count; i++)
        jm_text_printf(&names, "%s%s", i > 0 ? " + " : "",
                       result->rows[JM_FUNCTIONS].at[row->members.at[i]].name);
    jm_csv_text(out, row->members.count > 0 ? jm_text_string(&names) : row->name);
    out->failed |= names.failed;
    jm_text_free(&names);
}

/* Columns mean what they do for a region: `joules` is with the callees, and the share is its own.
 */
static void write_row(const struct jm_result *result, enum jm_row_list list,
                      const struct jm_result_row *row, struct jm_text *out)
{
    struct jm_quantity own = jm_result_total_of(result, row->energy, JM_SHARE);
    const uint32_t numbers[] = {row->line, row->pid, row->processes};
    add_row_name(result, row, out);
    jm_text_add(out, ",,,,");
    add_number(out, row->inclusive_seconds.value);
    add_number(out, row->seconds.value);
    jm_text_add(out, ",,,,");
    add_quantity(out, jm_result_total_of(result, row->energy, JM_INCLUSIVE));
    add_quantity(out, own);
    add_quantity(out, own);
    add_flags(out, own.flags | row->seconds.flags);
    jm_text_add(out, result->ranks > 0 ? ",,,,,,," : "");
    for (size_t c = 0; c < result->channels.count; c++)
        add_quantity(out, row->energy[c].of[JM_SHARE]);
    jm_text_repeat(out, ',', 2 * result->gauges.count);
    jm_text_printf(out, ",%s,%s", jm_row_list_keys[list], jm_row_kind_names[row->kind]);
    add_text(out, row->module);
    add_text(out, row->file);
    for (size_t i = 0; i < JM_COUNT_OF(numbers); i++)
        add_number(out, numbers[i] > 0 ? (double)numbers[i] : NAN);
    jm_text_printf(out, ",%" PRIu64, row->samples);
    add_number(out,
               jm_is_missing(row->inclusive_seconds) ? NAN : row->inclusive_seconds.uncertainty);
    add_number(out, jm_is_missing(row->seconds) ? NAN : row->seconds.uncertainty);
}

static void add_kernel_name(const struct jm_kernel_rows *kernels,
                            const struct jm_result_kernel *row, struct jm_text *out)
{
    const struct jm_result_kernel *own = jm_kernel_find(kernels, row->channel, row->name);
    struct jm_text names = {0};
    for (size_t i = 0; i < row->members.count; i++)
        jm_text_printf(&names, "%s%s", i > 0 ? " + " : "",
                       jm_kernel_full_name(&kernels->at[row->members.at[i]]));
    jm_csv_text(out, row->members.count > 0 ? jm_text_string(&names)
                                            : jm_kernel_full_name(own ? own : row));
    out->failed |= names.failed;
    jm_text_free(&names);
}

/* A kernel calls nothing, so its three energies are one. Its channel stands for its module. */
static void write_kernel(struct sheet *sheet, enum jm_kernel_list list,
                         const struct jm_result_kernel *row)
{
    static const char *const lists[JM_KERNEL_LISTS] = {"kernels", "kernel_kinds", "kernel_groups",
                                                       "launches"};
    const struct jm_result *result = sheet->derived.result;
    struct jm_text *out = sheet->out;
    jm_text_truncate(&sheet->path, 0);
    jm_result_path(result, row->region, &sheet->path);
    add_kernel_name(&result->kernels.lists[JM_KERNELS], row, out);
    add_text(out, jm_text_string(&sheet->path));
    jm_text_printf(out, ",,%" PRIu64 ",", row->calls);
    add_number(out, row->seconds);
    add_number(out, row->seconds);
    jm_text_add(out, ",,,,");
    for (int kind = 0; kind < JM_ENERGY_KINDS; kind++)
        add_quantity(out, row->energy);
    add_flags(out, row->energy.flags);
    jm_text_add(out, result->ranks > 0 ? ",,,,,,," : "");
    for (size_t c = 0; c < result->channels.count; c++)
        add_quantity(out, strcmp(result->channels.at[c].name, row->channel) == 0 ? row->energy
                                                                                 : JM_MISSING);
    jm_text_repeat(out, ',', 2 * result->gauges.count);
    jm_text_printf(out, ",%s,%s", lists[list],
                   list == JM_KERNEL_GROUPS ? "" : jm_kernel_kind_names[row->kind]);
    add_text(out, row->channel);
    jm_text_add(out, ",,,,,,,");
    add_nothing_derived(&sheet->derived, row->energy, out);
}

static int write_region(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    struct sheet *sheet = arg;
    struct jm_text *out = sheet->out;
    jm_stats calls = jm_moments_to_stats(&region->call_seconds);
    const double times[] = {region->seconds, region->exclusive_seconds,
                            calls.mean,      calls.min,
                            calls.max,       calls.count > 1 ? calls.stddev : NAN};
    jm_text_truncate(&sheet->path, depth > 0 ? sheet->lengths.at[depth - 1] : 0);
    jm_text_printf(&sheet->path, "%s%s", depth > 0 ? "/" : "", region->name);
    sheet->lengths.count = depth;

    jm_csv_text(out, region->name);
    jm_text_add(out, ",");
    jm_csv_text(out, jm_text_string(&sheet->path));
    jm_text_printf(out, ",%" PRIu32 ",%" PRIu64 ",%" PRIu32, depth + 1, region->calls,
                   region->threads);
    for (size_t i = 0; i < JM_COUNT_OF(times); i++)
        add_number(out, times[i]);
    add_measurements(sheet->derived.result, region, out);
    add_derived(&sheet->derived, region, out);
    return JM_APPEND(sheet->lengths, sheet->path.length);
}

static int write_rows(struct sheet *sheet)
{
    const struct jm_result *result = sheet->derived.result;
    struct jm_text *out = sheet->out;
    write_headings(result, out);
    add_derived_headings(&sheet->derived, out);
    jm_text_add(out, "total,,0,,");
    add_number(out, result->seconds);
    jm_text_add(out, ",,,,,");
    add_measurements(result, NULL, out);
    add_derived(&sheet->derived, NULL, out);
    int status = jm_result_walk(result, write_region, sheet);
    for (enum jm_row_list list = 0; list < JM_ROW_LISTS; list++) {
        for (const struct jm_result_row *row = result->rows[list].at;
             row < JM_END(result->rows[list]); row++) {
            write_row(result, list, row, out);
            add_nothing_derived(&sheet->derived, jm_result_total_of(result, row->energy, JM_SHARE),
                                out);
        }
    }
    for (enum jm_kernel_list list = 0; list < JM_KERNEL_LISTS; list++) {
        for (size_t i = 0; i < result->kernels.lists[list].count; i++)
            write_kernel(sheet, list, &result->kernels.lists[list].at[i]);
    }
    return status;
}

static int write_regions(const struct jm_result *result, struct jm_text *out)
{
    struct sheet sheet = {.out = out};
    int status = jm_derived_make(&sheet.derived, result);
    if (status == 0)
        status = write_rows(&sheet);
    jm_derived_free(&sheet.derived);
    out->failed |= sheet.path.failed;
    jm_text_free(&sheet.path);
    free(sheet.lengths.at);
    return status;
}

static void add_quantity_headings(struct jm_text *out, const char *const *names, size_t count)
{
    for (size_t i = 0; i < count; i++)
        jm_text_printf(out, ",%s,%s_uncertainty", names[i], names[i]);
    jm_text_add(out, ",flags");
}

/* The last command has every parameter, where a --reference has none. */
static const jm_strings *parameter_columns(const struct jm_result *result)
{
    static const jm_strings none;
    return result->benchmarks.count > 0 ? &JM_END(result->benchmarks)[-1].parameters : &none;
}

static void add_hyperfine_headings(const struct jm_result *result, struct jm_text *out)
{
    const jm_strings *parameters = parameter_columns(result);
    jm_text_add(out, "command,mean,stddev,median,user,system,min,max");
    for (size_t i = 0; i < parameters->count; i += 2) {
        char *heading = jm_format("parameter_%s", parameters->at[i]);
        out->failed |= !heading;
        add_text(out, heading);
        free(heading);
    }
    jm_text_add(out, ",");
}

static void add_hyperfine_cells(const struct jm_result *result, const struct jm_benchmark *own,
                                struct jm_text *out)
{
    struct jm_run_times times;
    out->failed |= jm_benchmark_times(own, &times) != 0;
    const double numbers[] = {own->seconds.value, fmax(0, times.deviation),
                              times.median,       times.user,
                              times.system,       times.min,
                              times.max};
    jm_csv_text(out, own->plain_name);
    for (size_t i = 0; i < JM_COUNT_OF(numbers); i++)
        add_number(out, numbers[i]);
    for (size_t i = 1; i < parameter_columns(result)->count; i += 2) {
        const char *value = i < own->parameters.count ? own->parameters.at[i] : "";
        double number;
        /* A negative number is no formula, and needs no guard against being taken for one. */
        if (*value == '-' && jm_parse_double(value, &number))
            add_number(out, number);
        else
            add_text(out, value);
    }
    jm_text_add(out, ",");
}

static void write_benchmarks(const struct jm_result *result, bool as_hyperfine, struct jm_text *out)
{
    static const char *const names[] = {"seconds",      "joules",      "joules_above_idle", "watts",
                                        "energy_delay", "time_change", "energy_change"};
    if (as_hyperfine)
        add_hyperfine_headings(result, out);
    jm_text_printf(out, "name,%s,runs,failures", as_hyperfine ? "command_line" : "command");
    add_quantity_headings(out, names, JM_COUNT_OF(names));
    add_label_headings(result, out);
    for (size_t b = 0; b < result->benchmarks.count; b++) {
        const struct jm_benchmark *own = &result->benchmarks.at[b];
        const struct jm_quantity figures[] = {own->seconds,
                                              own->joules,
                                              own->joules_above_idle,
                                              own->watts,
                                              own->energy_delay,
                                              own->change[JM_METRIC_TIME],
                                              own->change[JM_METRIC_ENERGY]};
        if (as_hyperfine)
            add_hyperfine_cells(result, own, out);
        jm_csv_text(out, own->name);
        jm_text_add(out, ",");
        jm_csv_text(out, own->command);
        jm_text_printf(out, ",%zu,%zu", own->runs.count, own->failures);
        for (size_t i = 0; i < JM_COUNT_OF(figures); i++)
            add_quantity(out, figures[i]);
        add_flags(out, own->joules.flags);
        add_labels(result, own->joules, out);
    }
}

/* `list` is NULL in a sheet that has no column for it. */
static void write_change(const struct jm_change *line, const char *list, bool has_work,
                         const struct jm_labels *labels, struct jm_text *out)
{
    jm_csv_text(out, line->name);
    jm_text_printf(out, ",%" PRIu32, line->depth);
    for (int metric = JM_METRIC_TIME; metric >= JM_METRIC_ENERGY; metric--) {
        add_quantity(out, line->before[metric]);
        add_quantity(out, line->after[metric]);
        add_quantity(out, line->change[metric]);
    }
    add_flags(out, line->before[JM_METRIC_ENERGY].flags | line->after[JM_METRIC_ENERGY].flags);
    if (list) {
        add_text(out, list);
        add_text(out, line->module);
    }
    if (has_work) {
        add_text(out, line->unit);
        add_number(out, line->unit ? line->amounts[0] : NAN);
        add_number(out, line->unit ? line->amounts[1] : NAN);
    }
    if (labels->has_carbon) {
        add_quantity(out, jm_carbon_grams(labels, line->before[JM_METRIC_ENERGY]));
        add_quantity(out, jm_carbon_grams(labels, line->after[JM_METRIC_ENERGY]));
    }
    jm_text_add(out, "\n");
}

static void write_changes(const struct jm_result *result, struct jm_text *out)
{
    static const char *const names[] = {"seconds_before", "seconds_after", "time_change",
                                        "joules_before",  "joules_after",  "energy_change"};
    static const char *const lists[JM_COMPARED_LISTS] = {"functions", "processes", "kernel_kinds",
                                                         "kernels", "work"};
    bool has_lists = false, has_work = result->row_changes[JM_COMPARED_WORK].count > 0;
    for (size_t list = 0; list < JM_COMPARED_LISTS; list++)
        has_lists |= result->row_changes[list].count > 0;
    jm_text_add(out, "name,depth");
    add_quantity_headings(out, names, JM_COUNT_OF(names));
    jm_text_add(out, has_lists ? ",list,module" : "");
    jm_text_add(out, has_work ? ",unit,amount_before,amount_after" : "");
    if (result->labels.has_carbon)
        jm_text_add(out, ",carbon_grams_before,carbon_grams_before_uncertainty"
                         ",carbon_grams_after,carbon_grams_after_uncertainty");
    jm_text_add(out, "\n");
    for (const struct jm_change *line = result->changes.at; line < JM_END(result->changes); line++)
        write_change(line,
                     !has_lists        ? NULL
                     : line->depth > 0 ? "regions"
                                       : "",
                     has_work, &result->labels, out);
    for (size_t list = 0; list < JM_COMPARED_LISTS; list++) {
        for (size_t i = 0; i < result->row_changes[list].count; i++)
            write_change(&result->row_changes[list].at[i], lists[list], has_work, &result->labels,
                         out);
    }
}

int jm_spreadsheet_write(const struct jm_result *result, const struct jm_report_options *options,
                         struct jm_text *out)
{
    if (result->kind != JM_RESULT_BENCH && result->kind != JM_RESULT_COMPARISON)
        return write_regions(result, out);
    if (result->kind == JM_RESULT_BENCH)
        write_benchmarks(result, options->as_hyperfine, out);
    else
        write_changes(result, out);
    return 0;
}
