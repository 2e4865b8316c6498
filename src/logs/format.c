#include "logs/format.h"

#include <fnmatch.h>
#include <string.h>

static const struct jm_column_rule gadget_columns[] = {
    {"Cumulative Processor Energy_*(Joules)", "cpu:", JM_ENERGY_COUNTER, 1},
    {"Cumulative DRAM Energy_*(Joules)", "dram:", JM_ENERGY_COUNTER, 1},
    {"Cumulative IA Energy_*(Joules)", "cores:", JM_ENERGY_COUNTER, 1},
    {"Cumulative GT Energy_*(Joules)", "igpu:", JM_ENERGY_COUNTER, 1},
    {0}};

/* A summary follows the rows. */
static int drop_summary(struct jm_translation *state, const char *line, struct jm_text *row)
{
    (void)state;
    jm_text_add(row, strstr(line, " = ") ? "" : line);
    return 0;
}

static const struct jm_log_format power_gadget = {
    "Intel Power Gadget",      "*System Time*Elapsed Time (sec)*", drop_summary,
    .columns = gadget_columns, .time = "Elapsed Time (sec)",       .begins_at_zero = true};

static const struct jm_column_rule bridge_columns[] = {
    {"PACKAGE_ENERGY (J)", "cpu:0", JM_ENERGY_COUNTER, 1},
    {"CPU_ENERGY (J)", "cpu:0", JM_ENERGY_COUNTER, 1},
    {"DRAM_ENERGY (J)", "dram:0", JM_ENERGY_COUNTER, 1},
    {"PP0_ENERGY (J)", "cores:0", JM_ENERGY_COUNTER, 1},
    {"PP1_ENERGY (J)", "igpu:0", JM_ENERGY_COUNTER, 1},
    {"CPU_POWER (Watts)", "cpu:0", JM_USUAL_POWER, 1},
    {"SYSTEM_POWER (Watts)", "node", JM_USUAL_POWER, 1},
    {"GPU*_POWER (mWatts)", "gpu:", JM_USUAL_POWER, 1e-3},
    {0}};

static const struct jm_log_format energibridge = {"EnergiBridge",
                                                  "?(\")Delta?(\")[,;\t]?(\")Time?(\")[,;\t]*",
                                                  .columns = bridge_columns, .time = "Time"};

/* Its headings are our channels' names, and a unit. */
static const struct jm_column_rule watch_columns[] = {{"* W", "", JM_USUAL_POWER, 1}, {0}};

static const struct jm_log_format watch = {
    "joulemark watch",
    "?(\")time?(\")[,;\t]?(\")@(+([a-z]):+([0-9])|node|platform|battery|estimate|hwmon:*) W*",
    .columns = watch_columns, .values = JM_SINCE_THE_LAST_ROW};

static const struct jm_log_format *const formats[] = {
    &jm_smi_table_format, &jm_dmon_format,      &jm_turbostat_format,
    &jm_pmt_format,       &jm_perf_stat_format, &jm_pcm_power_format,
    &power_gadget,        &energibridge,        &watch};

const struct jm_log_format *jm_log_format_of(const char *start)
{
    /* turbostat may first describe every CPU. */
    enum { MOST_LINES = 2000, MOST_OF_A_LINE = 1024 };
    static const struct jm_log_format table = {.name = "table"};
    for (int count = 0; *start && count < MOST_LINES; count++) {
        char line[MOST_OF_A_LINE];
        size_t length = strcspn(start, "\r\n");
        jm_format_into(line, sizeof line, "%.*s",
                       (int)(length < sizeof line ? length : sizeof line), start);
        for (size_t i = 0; i < JM_COUNT_OF(formats); i++) {
            if (fnmatch(formats[i]->sign, line, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
                return formats[i];
        }
        start += length + strspn(start + length, "\r\n");
    }
    return &table;
}

static const char *next_word(const char *word, const char *separators)
{
    word += strcspn(word, separators);
    return word + (strchr(separators, ' ') ? strspn(word, separators) : *word != '\0');
}

const char *jm_line_word(const char *line, const char *separators, size_t place, char *word,
                         size_t size)
{
    for (line += strspn(line, " "); place > 0 && *line; place--)
        line = next_word(line, separators);
    size_t length = strcspn(line, separators);
    length = length < size ? length : size - 1;
    memcpy(word, line, length);
    word[length] = '\0';
    return word;
}

size_t jm_line_find(const char *line, const char *separators, const char *word)
{
    line += strspn(line, " ");
    for (size_t place = 0; *line; place++, line = next_word(line, separators)) {
        if (strcspn(line, separators) == strlen(word) && jm_starts_with(line, word))
            return place;
    }
    return SIZE_MAX;
}
