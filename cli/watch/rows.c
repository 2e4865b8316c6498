#include "cli/watch/rows.h"

#include "base/utf8.h"
#include "cli/watch/prometheus.h"
#include "format/lists.h"
#include "report/counters.h"
#include "report/csv.h"
#include "report/formats/terminal.h"

#include <string.h>

static double stamp(const struct jm_row *row, struct jm_row_style style)
{
    return style.unix_time ? row->unix_time : row->time;
}

static void add_column(struct jm_text *out, bool heading, const char *name, double watts)
{
    int width = (int)(strlen(name) + 2 > 9 ? strlen(name) + 2 : 9);
    if (heading)
        jm_text_printf(out, "  %*s W", width - 2, name);
    else if (isnan(watts))
        jm_text_printf(out, "  %*s", width, "n/a");
    else
        jm_text_printf(out, "  %*.2f", width, watts);
}

static void write_line(const struct jm_row *row, struct jm_row_style style, bool heading,
                       struct jm_text *out)
{
    if (heading)
        jm_text_printf(out, "%*s", style.unix_time ? 14 : 10, "time");
    else
        jm_text_printf(out, "%10.3f", stamp(row, style));
    for (size_t c = 0; c < row->about->channels.count; c++)
        add_column(out, heading, row->about->channels.at[c].name, row->cells[c].watts.value);
    add_column(out, heading, "total", row->total.value);
    uint32_t flags = heading ? 0 : row->total.flags & ~(uint32_t)JM_INTEGRATED;
    jm_text_add(out, flags ? "  " : "");
    jm_flags_write(out, flags, "", ",");
    jm_text_add(out, "\n");
}

static void write_text(const struct jm_row *row, struct jm_row_style style, struct jm_text *out)
{
    bool has_counters = row->about->counters.count > 0;
    jm_text_add(out, has_counters && !style.is_first ? "\n" : "");
    if (style.is_first || has_counters)
        write_line(row, style, true, out);
    write_line(row, style, false, out);
    jm_counters_write(&row->about->counters, JM_TERMINAL_PAGE(out));
}

static void add_heading(struct jm_text *out, const char *device, const char *part, const char *name,
                        const char *unit)
{
    char heading[160];
    jm_format_into(heading, sizeof heading, "%s%s%s%s%s%s%s", device, *part ? " " : "", part,
                   *name ? " " : "", name, *unit ? " " : "", unit);
    jm_text_add(out, ",");
    jm_csv_text(out, heading);
}

static void write_csv(const struct jm_row *row, struct jm_row_style style, struct jm_text *out)
{
    const struct jm_result *about = row->about;
    const struct jm_result_counter *end = JM_END(about->counters);
    if (style.is_first) {
        jm_text_add(out, "time");
        for (size_t c = 0; c < about->channels.count; c++)
            add_heading(out, about->channels.at[c].name, "", "", "W");
        for (const struct jm_result_counter *counter = about->counters.at; counter != end;
             counter++) {
            if (counter->state == JM_COUNTER_OPEN)
                add_heading(out, counter->device, counter->part, counter->name, counter->unit);
        }
        jm_text_add(out, "\n");
    }
    jm_text_printf(out, "%.4f", stamp(row, style));
    for (size_t c = 0; c < about->channels.count; c++)
        jm_text_printf(out, jm_is_missing(row->cells[c].watts) ? "," : ",%.3f",
                       row->cells[c].watts.value);
    for (const struct jm_result_counter *counter = about->counters.at; counter != end; counter++) {
        if (counter->state == JM_COUNTER_OPEN)
            jm_text_printf(out,
                           isnan(counter->value) ? ","
                           : *counter->unit      ? ",%.10g"
                                                 : ",%.0f",
                           counter->value);
    }
    jm_text_add(out, "\n");
}

static void write_json_line(const struct jm_row *row, struct jm_row_style style,
                            struct jm_text *out)
{
    struct jm_emitter json = {.out = out};
    jm_emit_open_inline(&json, NULL, '{');
    jm_emit_count(&json, "schema", 1);
    jm_emit_number(&json, "time", round(1e6 * row->time) / 1e6);
    jm_emit_number(&json, "unix_time", round(1e3 * row->unix_time) / 1e3);
    jm_emit_open(&json, "watts", '{');
    jm_emit_quantity(&json, "total", row->total,
                     jm_is_missing(row->total) ? "none of its channels gave a reading" : NULL,
                     NULL);
    for (size_t c = 0; c < row->about->channels.count; c++)
        jm_emit_quantity(&json, row->about->channels.at[c].name, row->cells[c].watts,
                         *row->cells[c].reason ? row->cells[c].reason : NULL, NULL);
    jm_emit_close(&json, '}');
    jm_emit_open(&json, "joules", '{');
    for (size_t c = 0; c < row->about->channels.count; c++)
        jm_emit_number(&json, row->about->channels.at[c].name,
                       jm_is_missing(row->cells[c].watts) ? NAN : row->cells[c].joules);
    jm_emit_close(&json, '}');
    jm_counters_emit(&row->about->counters, !style.is_first, &json);
    jm_emit_close(&json, '}');
}

static const struct jm_row_format formats[] = {
    {"txt", write_text, false},
    {"csv", write_csv, false},
    {"jsonl", write_json_line, false},
    {"prom", jm_prometheus_write, true},
};

const struct jm_row_format *jm_row_format_named(const char *name)
{
    for (size_t i = 0; i < JM_COUNT_OF(formats); i++) {
        if (strlen(name) == strlen(formats[i].name) && jm_ends_with_any_case(name, formats[i].name))
            return &formats[i];
    }
    jm_error_set("watch has no format \"%s\": there are txt, csv, jsonl and prom", name);
    return NULL;
}

const struct jm_row_format *jm_row_format_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return !dot || strchr(dot, '/') ? &formats[0] : jm_row_format_named(dot + 1);
}
