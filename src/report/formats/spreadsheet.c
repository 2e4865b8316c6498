/* The report as one CSV table, in plain units. Missing is an empty cell. */
#include "report/writer.h"

#include "report/csv.h"
#include "report/figure.h"

#include <inttypes.h>
#include <stdlib.h>

static void add_number(struct jm_text *out, double number)
{
    jm_text_printf(out, isfinite(number) ? ",%.10g" : ",", number);
}

static void add_quantity(struct jm_text *out, struct jm_quantity quantity)
{
    add_number(out, quantity.value);
    add_number(out, jm_is_missing(quantity) ? NAN : quantity.uncertainty);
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

struct sheet {
    const struct jm_result *result;
    struct jm_text *out, path;
    JM_ARRAY(size_t) lengths; /* of the path, at each depth */
};

static bool has_rows(const struct jm_result *result)
{
    size_t count = 0;
    for (size_t list = 0; list < JM_ROW_LISTS; list++)
        count += result->rows[list].count;
    return count > 0;
}

/* The columns that only a sampled profile has. They come last, and are empty for a region. */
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
    jm_text_add(out, has_rows(result) ? ROW_HEADINGS "\n" : "\n");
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
    jm_text_add(out, "\n");
}

static void add_text(struct jm_text *out, const char *text)
{
    jm_text_add(out, ",");
    jm_csv_text(out, text ? text : "");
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
    jm_text_add(out, "\n");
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
    add_measurements(sheet->result, region, out);
    return JM_APPEND(sheet->lengths, sheet->path.length);
}

static int write_regions(const struct jm_result *result, struct jm_text *out)
{
    struct sheet sheet = {.result = result, .out = out};
    write_headings(result, out);
    jm_text_add(out, "total,,0,,");
    add_number(out, result->seconds);
    jm_text_add(out, ",,,,,");
    add_measurements(result, NULL, out);
    int status = jm_result_walk(result, write_region, &sheet);
    for (enum jm_row_list list = 0; list < JM_ROW_LISTS; list++) {
        for (size_t i = 0; i < result->rows[list].count; i++)
            write_row(result, list, &result->rows[list].at[i], out);
    }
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

static void write_benchmarks(const struct jm_result *result, struct jm_text *out)
{
    static const char *const names[] = {"seconds",      "joules",      "joules_above_idle", "watts",
                                        "energy_delay", "time_change", "energy_change"};
    jm_text_add(out, "name,command,runs,failures");
    add_quantity_headings(out, names, JM_COUNT_OF(names));
    jm_text_add(out, "\n");
    for (size_t b = 0; b < result->benchmarks.count; b++) {
        const struct jm_benchmark *own = &result->benchmarks.at[b];
        const struct jm_quantity figures[] = {own->seconds,
                                              own->joules,
                                              own->joules_above_idle,
                                              own->watts,
                                              own->energy_delay,
                                              own->change[JM_METRIC_TIME],
                                              own->change[JM_METRIC_ENERGY]};
        jm_csv_text(out, own->name);
        jm_text_add(out, ",");
        jm_csv_text(out, own->command);
        jm_text_printf(out, ",%zu,%zu", own->runs.count, own->failures);
        for (size_t i = 0; i < JM_COUNT_OF(figures); i++)
            add_quantity(out, figures[i]);
        add_flags(out, own->joules.flags);
        jm_text_add(out, "\n");
    }
}

/* `list` is NULL in a sheet that has no column for it. */
static void write_change(const struct jm_change *line, const char *list, struct jm_text *out)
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
    jm_text_add(out, "\n");
}

static void write_changes(const struct jm_result *result, struct jm_text *out)
{
    static const char *const names[] = {"seconds_before", "seconds_after", "time_change",
                                        "joules_before",  "joules_after",  "energy_change"};
    bool has_lists =
        result->row_changes[JM_FUNCTIONS].count + result->row_changes[JM_PROCESSES].count > 0;
    jm_text_add(out, "name,depth");
    add_quantity_headings(out, names, JM_COUNT_OF(names));
    jm_text_add(out, has_lists ? ",list,module\n" : "\n");
    for (const struct jm_change *line = result->changes.at; line < JM_END(result->changes); line++)
        write_change(line, !has_lists ? NULL : line->depth > 0 ? "regions" : "", out);
    for (size_t list = 0; list < JM_COMPARED_LISTS; list++) {
        for (size_t i = 0; i < result->row_changes[list].count; i++)
            write_change(&result->row_changes[list].at[i], jm_row_list_keys[list], out);
    }
}

int jm_spreadsheet_write(const struct jm_result *result, const struct jm_report_options *options,
                         struct jm_text *out)
{
    (void)options;
    if (result->kind != JM_RESULT_BENCH && result->kind != JM_RESULT_COMPARISON)
        return write_regions(result, out);
    (result->kind == JM_RESULT_BENCH ? write_benchmarks : write_changes)(result, out);
    return 0;
}
