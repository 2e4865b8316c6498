#include "cli/watch/prometheus.h"

#include "base/utf8.h"
#include "report/figure.h"

static void add_label(struct jm_text *out, char before, const char *name, const char *value)
{
    jm_text_printf(out, "%c%s=\"", before, name);
    while (value && *value) {
        uint32_t character = jm_utf8_next(&value);
        if (character == '"' || character == '\\' || character == '\n')
            jm_text_add(out, "\\");
        jm_utf8_add(out, character == '\n' ? 'n' : character);
    }
    jm_text_add(out, "\"");
}

struct family {
    const char *name, *type, *help;
    bool described;
};

static void begin_sample(struct family *family, struct jm_text *out)
{
    if (!family->described)
        jm_text_printf(out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
                       family->name, family->type);
    family->described = true;
    jm_text_add(out, family->name);
}

static void end_sample(double value, struct jm_text *out)
{
    jm_text_add(out, "} ");
    jm_number_write(out, value);
    jm_text_add(out, "\n");
}

static void write_channels(const struct jm_row *row, struct family family, bool joules,
                           struct jm_text *out)
{
    for (size_t c = 0; c < row->about->channels.count; c++) {
        const struct jm_result_channel *channel = &row->about->channels.at[c];
        if (jm_is_missing(row->cells[c].watts))
            continue;
        begin_sample(&family, out);
        add_label(out, '{', "channel", channel->name);
        add_label(out, ',', "source", channel->source);
        add_label(out, ',', "in_total", channel->in_total ? "true" : "false");
        if (row->cells[c].watts.flags & JM_ESTIMATED)
            add_label(out, ',', "estimated", "true");
        end_sample(joules ? row->cells[c].joules : row->cells[c].watts.value, out);
    }
}

void jm_prometheus_write(const struct jm_row *row, struct jm_row_style style, struct jm_text *out)
{
    struct family figures = {"joulemark_telemetry", "gauge",
                             "A power-management figure over the last interval.", false};
    write_channels(row,
                   (struct family){"joulemark_energy_joules_total", "counter",
                                   "Energy since joulemark watch began.", false},
                   true, out);
    /* The file outlives us, and would go on showing the last power as the present one. */
    if (style.is_last)
        return;
    write_channels(row,
                   (struct family){"joulemark_power_watts", "gauge",
                                   "Mean power over the last interval.", false},
                   false, out);
    for (size_t i = 0; i < row->about->counters.count; i++) {
        const struct jm_result_counter *counter = &row->about->counters.at[i];
        if (isnan(counter->value))
            continue;
        begin_sample(&figures, out);
        add_label(out, '{', "name", counter->name);
        add_label(out, ',', "device", counter->device);
        add_label(out, ',', "part", counter->part);
        add_label(out, ',', "unit", counter->unit);
        end_sample(counter->value, out);
    }
}
