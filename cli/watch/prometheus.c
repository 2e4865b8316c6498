#include "cli/watch/prometheus.h"

#include "base/utf8.h"
#include "report/figure.h"

static void add_label(struct jm_text *out, char before, const char *name, const char *value)
{
    struct jm_text printable = {0};
    jm_utf8_add_printable(&printable, value ? value : "");
    jm_text_printf(out, "%c%s=\"", before, name);
    for (const char *letter = jm_text_string(&printable); *letter; letter++) {
        jm_text_add(out, *letter == '"' || *letter == '\\' ? "\\" : "");
        jm_text_write(out, letter, 1);
    }
    jm_text_add(out, "\"");
    out->failed |= printable.failed;
    jm_text_free(&printable);
}

struct family {
    const char *name, *type, *help;
};

static const struct family energy = {"joulemark_energy_joules_total", "counter",
                                     "Energy since joulemark watch began."};
static const struct family power = {"joulemark_power_watts", "gauge",
                                    "Mean power over the last interval."};
static const struct family figures = {"joulemark_telemetry", "gauge",
                                      "A power-management figure over the last interval."};

/* Also where there is no sample yet, since a later row of a stream may have one. */
static void describe(const struct family *family, struct jm_row_style style, struct jm_text *out)
{
    if (!style.follows_another)
        jm_text_printf(out, "# HELP %s %s\n# TYPE %s %s\n", family->name, family->help,
                       family->name, family->type);
}

static void end_sample(double value, struct jm_text *out)
{
    jm_text_add(out, "} ");
    jm_number_write(out, value);
    jm_text_add(out, "\n");
}

static void write_channels(const struct jm_row *row, const struct family *family,
                           struct jm_text *out)
{
    for (size_t c = 0; c < row->about->channels.count; c++) {
        const struct jm_result_channel *channel = &row->about->channels.at[c];
        if (jm_is_missing(row->cells[c].watts))
            continue;
        jm_text_add(out, family->name);
        add_label(out, '{', "channel", channel->name);
        add_label(out, ',', "source", channel->source);
        add_label(out, ',', "in_total", channel->in_total ? "true" : "false");
        if (row->cells[c].watts.flags & JM_ESTIMATED)
            add_label(out, ',', "estimated", "true");
        end_sample(family == &energy ? row->cells[c].joules : row->cells[c].watts.value, out);
    }
}

void jm_prometheus_write(const struct jm_row *row, struct jm_row_style style, struct jm_text *out)
{
    describe(&energy, style, out);
    write_channels(row, &energy, out);
    /* The file outlives us, and would go on showing the last power as the present one. */
    if (style.is_last)
        return;
    describe(&power, style, out);
    write_channels(row, &power, out);
    if (row->about->counters.count > 0)
        describe(&figures, style, out);
    for (size_t i = 0; i < row->about->counters.count; i++) {
        const struct jm_result_counter *counter = &row->about->counters.at[i];
        if (isnan(counter->value))
            continue;
        jm_text_add(out, figures.name);
        add_label(out, '{', "name", counter->name);
        add_label(out, ',', "device", counter->device);
        add_label(out, ',', "part", counter->part);
        add_label(out, ',', "unit", counter->unit);
        end_sample(counter->value, out);
    }
}
