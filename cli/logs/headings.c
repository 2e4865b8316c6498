#include "cli/logs/headings.h"

#include "base/number.h"
#include "cli/logs/stamp.h"

#include <fnmatch.h>
#include <string.h>

struct unit {
    const char *words;
    bool energy;
    double scale;
};

static const struct unit units[] = {
    {"w|watt|watts", false, 1},
    {"mw|milliwatts", false, 1e-3},
    {"uw|microwatts", false, 1e-6},
    {"kw|kilowatts", false, 1e3},
    {"j|joule|joules", true, 1},
    {"mj|millijoules", true, 1e-3},
    {"uj|microjoules", true, 1e-6},
    {"kj|kilojoules", true, 1e3},
    {"wh", true, 3600},
    {"mwh", true, 3.6},
    {"kwh", true, 3.6e6},
};

static const struct unit *find_unit(const char *words)
{
    for (size_t i = 0; i < JM_COUNT_OF(units); i++) {
        if (jm_words_have(words, units[i].words))
            return &units[i];
    }
    return NULL;
}

double jm_unit_scale(const char *text, bool energy)
{
    char words[32];
    if (text[0] == 'W' && !text[1])
        return energy ? 0 : 1;
    jm_heading_words(text, words, sizeof words);
    const struct unit *unit = find_unit(words);
    return unit && unit->energy == energy ? unit->scale : 0;
}

static bool is_measurement(const char *words)
{
    return (jm_words_have(words, "power|pwr|energy") || find_unit(words)) &&
           !jm_words_have(words, "limit|cap|max|min|default|management|state|mode|brake|reasons|"
                                 "smoothing|inforom|uncertainty|error|tdp|profiles");
}

static struct jm_power_column describe(size_t index, const char *heading, const char *words)
{
    const struct unit *unit = find_unit(words);
    struct jm_power_column column = {
        .index = index,
        .scale = unit ? unit->scale : 1,
        .nvidia = jm_words_have(words, "power draw|total energy consumption")};
    jm_format_into(column.heading, sizeof column.heading, "%s", heading);
    if (unit ? unit->energy : jm_words_have(words, "energy"))
        column.reading = JM_ENERGY_COUNTER;
    else if (jm_words_have(words, "instant"))
        column.reading = JM_INSTANT_POWER;
    else if (column.nvidia && jm_words_have(words, "average"))
        column.reading = JM_AVERAGE_POWER;
    return column;
}

/* "power.draw" chooses "power.draw [W]", and not "power.draw.instant [W]". */
static bool is_chosen(const char *chosen, size_t index, const char *heading)
{
    char wanted[96], words[96];
    uint64_t number;
    if (jm_parse_u64(chosen, &number))
        return number == index + 1;
    jm_heading_words(chosen, wanted, sizeof wanted);
    jm_heading_words(heading, words, sizeof words);
    if (!jm_starts_with(words, wanted))
        return false;
    const char *rest = words + strlen(wanted) - 1;
    return !rest[1] || (find_unit(rest) && !strchr(rest + 1, ' ')[1]);
}

/* The heading that comes first in `choices` wins. With `whole` it must hold nothing else. */
static size_t find_column(const struct jm_rows *rows, const char *const *choices, bool whole)
{
    for (; *choices; choices++) {
        for (size_t i = 0; i < rows->starts.count; i++) {
            char words[96];
            jm_heading_words(jm_rows_cell(rows, i), words, sizeof words);
            if (jm_words_have(words, *choices) && !is_measurement(words) &&
                (!whole || strlen(words) == strlen(*choices) + 2))
                return i;
        }
    }
    return JM_NO_COLUMN;
}

/* Returns whether one of the format's rules is for this column. */
static bool apply_rules(const struct jm_column_rule *rule, struct jm_power_column *column)
{
    while (rule->heading && fnmatch(rule->heading, column->heading, FNM_CASEFOLD) != 0)
        rule++;
    if (!rule->heading)
        return false;
    const char *number = column->heading + strcspn(column->heading, "0123456789");
    size_t length = strlen(rule->channel);
    column->reading = rule->reading;
    column->scale = rule->scale;
    column->nvidia = false;
    if (length > 0 && rule->channel[length - 1] == ':')
        jm_format_into(column->channel, sizeof column->channel, "%s%.*s", rule->channel,
                       (int)strspn(number, "0123456789"), number);
    else
        jm_format_into(column->channel, sizeof column->channel, "%s", rule->channel);
    /* In the CSV of watch, what has more words than a channel and a unit is a counter. */
    return length > 0 || strchr(column->heading, ' ') == strrchr(column->heading, ' ');
}

static size_t find_heading(const struct jm_rows *rows, const char *heading)
{
    for (size_t i = 0; i < rows->starts.count; i++) {
        if (fnmatch(heading, jm_rows_cell(rows, i), FNM_CASEFOLD) == 0)
            return i;
    }
    return JM_NO_COLUMN;
}

static void read_names(struct jm_headings *headings, const struct jm_rows *rows, const char *chosen)
{
    static const char *const times[] = {"timestamp|time stamp", "datetime|date time",    "elapsed",
                                        "time|t|ts|epoch",      "seconds|sec|secs|date", NULL};
    static const char *const devices[] = {"gpu",     "gpu index", "gpu id",     "index",
                                          "uuid",    "gpu uuid",  "pci bus id", "gpu bus id",
                                          "pci bus", "serial",    "device",     NULL};
    static const char *const products[] = {"name", "gpu name", "product", NULL};
    const struct jm_log_format *format = rows->format;
    headings->time =
        format->time ? find_heading(rows, format->time) : find_column(rows, times, false);
    if (!format->columns) {
        headings->date = find_heading(rows, "date") != headings->time ? find_heading(rows, "date")
                                                                      : JM_NO_COLUMN;
        headings->device = find_column(rows, devices, true);
        headings->product = find_column(rows, products, true);
    }
    jm_heading_words(jm_rows_cell(rows, headings->time), headings->time_words,
                     sizeof headings->time_words);
    bool nvidia = false;
    for (size_t i = 0; i < rows->starts.count && headings->power_count < JM_MAX_POWER_COLUMNS;
         i++) {
        char words[96];
        const char *heading = jm_rows_cell(rows, i);
        jm_heading_words(heading, words, sizeof words);
        struct jm_power_column column = describe(i, heading, words);
        nvidia |= column.nvidia;
        bool is_power = format->columns
                            ? i != headings->time && apply_rules(format->columns, &column)
                            : is_measurement(words) &&
                                  !(column.nvidia && jm_words_have(words, "module|memory"));
        if (chosen ? is_chosen(chosen, i, heading) : is_power)
            headings->power[headings->power_count++] = column;
    }
    /* Outside nvidia-smi's logs, "index" numbers the rows. */
    if (!nvidia && strcmp(jm_rows_cell(rows, headings->device), "index") == 0)
        headings->device = JM_NO_COLUMN;
}

/*
 * Without headings, a date is the time, a cell in watts is power, and of two numbers the last is.
 */
static void read_data(struct jm_headings *headings, const struct jm_rows *rows, const char *chosen)
{
    size_t count = rows->starts.count;
    for (size_t i = 0; i < count; i++) {
        struct jm_stamp stamp;
        double value;
        const char *cell = jm_rows_cell(rows, i), *unit = jm_cell_number(cell, &value);
        bool is_time = jm_stamp_parse(&(struct jm_calendar){0}, cell, &stamp) &&
                       (stamp.kind != JM_STAMP_NUMBER || (count == 2 && i == 0));
        if (is_time && headings->time == JM_NO_COLUMN)
            headings->time = i;
        else if (i == 0 && count > 2 && jm_is_bare_date(cell))
            headings->date = i;
        else if (!unit && jm_sensor_find(cell))
            headings->product = i;
        bool is_power = chosen ? is_chosen(chosen, i, "")
                               : unit && (*unit ? jm_unit_scale(jm_skip_space(unit), false) > 0
                                                : count <= 2 && i + 1 == count);
        if (is_power) {
            headings->power_count++;
            headings->power[0] = (struct jm_power_column){.index = i, .scale = 1};
            jm_format_into(headings->power[0].heading, sizeof headings->power[0].heading,
                           "column %zu", i + 1);
        }
    }
}

static int refuse(const struct jm_headings *headings, const struct jm_rows *rows,
                  const char *chosen)
{
    struct jm_text found = {0};
    for (size_t i = 0; i < rows->starts.count && i < 24; i++)
        jm_text_printf(&found, "%s%.40s", i > 0 ? ", " : "", jm_rows_cell(rows, i));
    char row[64];
    jm_format_into(row, sizeof row,
                   headings->present ? "The columns in line %zu are"
                                     : "It has no headings, and line %zu is",
                   rows->lines->number);
    if (chosen)
        jm_error_set("%s has no column \"%s\". %s: %s", rows->lines->path, chosen, row,
                     jm_text_string(&found));
    else
        jm_error_set("%s has no power column. %s: %s. Choose one with --column, by name or number, "
                     "or record power.draw too",
                     rows->lines->path, row, jm_text_string(&found));
    jm_text_free(&found);
    return -EINVAL;
}

int jm_headings_read(struct jm_headings *headings, const struct jm_rows *rows, const char *chosen)
{
    *headings = (struct jm_headings){.present = true,
                                     .columns = rows->starts.count,
                                     .time = JM_NO_COLUMN,
                                     .date = JM_NO_COLUMN,
                                     .device = JM_NO_COLUMN,
                                     .product = JM_NO_COLUMN};
    for (size_t i = 0; i < rows->starts.count; i++) {
        double value;
        headings->present &= !jm_cell_number(jm_rows_cell(rows, i), &value);
    }
    (headings->present ? read_names : read_data)(headings, rows, chosen);
    if (!headings->present && headings->power_count > 1)
        return jm_fail(
            EINVAL,
            "%s has no headings and several columns of watts. Choose one with --column NUMBER",
            rows->lines->path);
    return headings->power_count > 0 ? 0 : refuse(headings, rows, chosen);
}
