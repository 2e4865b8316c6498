/*
 * turbostat: for each interval its headings, a row for the whole machine, and then one for each
 * CPU, which has only the cells that the CPU is the first of its core or package to have. With
 * --Summary there are only the rows for the whole machine, and the headings seldom recur.
 */
#include "cli/logs/format.h"

#include "base/number.h"
#include "cli/logs/cells.h"

#include <math.h>
#include <string.h>

/* Of columns. The first has "-" in the whole machine's row, but --show may have left it out. */
enum { WHERE, PACKAGE, TIME, PLACES };

enum { HAS_CPU_ROWS, ROWS_BELOW_HEADINGS };

/* The machine's row is worked out over a slightly different time than its packages' rows. */
static const double SUM_TOLERANCE = 0.05;

static const char SEPARATORS[] = " \t;\"";

static const char *separators_of(const char *line)
{
    return strpbrk(line, "\t;") || !strchr(line, ',') ? SEPARATORS : " ,\"";
}

static const char *cell_of(const char *line, size_t place, char *word, size_t size)
{
    return jm_line_word(line + strspn(line, "\""), separators_of(line), place, word, size);
}

static size_t place_of(const char *line, const char *heading)
{
    return jm_line_find(line + strspn(line, "\""), separators_of(line), heading);
}

/* NaN if there is none. */
static double number_at(const char *line, size_t place)
{
    char word[48];
    double number;
    const char *rest = jm_cell_number(cell_of(line, place, word, sizeof word), 0, &number);
    return rest && !*rest ? number : NAN;
}

/* Returns whether the line is one of headings. */
static bool take_headings(size_t *places, const char *line)
{
    static const char *const names[] = {"Package", "Core", "CPU"};
    size_t package = place_of(line, "PkgWatt");
    if (package == SIZE_MAX && (package = place_of(line, "Pkg_J")) == SIZE_MAX)
        return false;
    places[PACKAGE] = package;
    places[TIME] = place_of(line, "Time_Of_Day_Seconds");
    places[WHERE] = SIZE_MAX;
    for (size_t i = 0; i < JM_COUNT_OF(names) && places[WHERE] == SIZE_MAX; i++)
        places[WHERE] = place_of(line, names[i]);
    return true;
}

/* The rows under the first headings. */
struct block {
    size_t places[PLACES];
    size_t packages, threads; /* rows with the package's reading, and those without it */
    double first, others;     /* that reading in the first row, and its sum in the rest */
    double times[2];
    bool has_headings, has_more;
};

static void add_to_block(struct block *block, const char *line)
{
    /* Such as "10.2 sec", or a line of the program's own. */
    if (!strchr(line, '\t') && strpbrk(line, "abcdefghijklmnopqrstuvwxyz"))
        return;
    double reading = number_at(line, block->places[PACKAGE]);
    if (isnan(reading)) {
        block->threads += block->packages > 0 && !isnan(number_at(line, 0));
        return;
    }
    if (block->packages < JM_COUNT_OF(block->times))
        block->times[block->packages] = number_at(line, block->places[TIME]);
    *(block->packages++ == 0 ? &block->first : &block->others) += reading;
}

/* Where no column names the CPU, finds out whether the rows under the headings are one poll. */
static int survey(struct jm_translation *state, struct jm_lines *ahead)
{
    struct block block = {0};
    int status = 0;
    while (!block.has_more && (status = jm_lines_next(ahead)) > 0) {
        const char *line = jm_text_string(&ahead->line);
        size_t places[PLACES];
        if (take_headings(block.has_headings ? places : block.places, line)) {
            block.has_more = block.has_headings;
            block.has_headings = true;
        } else if (block.has_headings) {
            add_to_block(&block, line);
        }
    }
    if (status < 0 || block.places[WHERE] != SIZE_MAX || block.packages < 2)
        return status < 0 ? status : 0;
    /* The machine's row has the time at which the last CPU was read. */
    bool is_timed = !isnan(block.times[0] + block.times[1]),
         is_sum = fabs(block.others - block.first) <= SUM_TOLERANCE * block.first,
         has_threads = block.threads >= block.packages - 1,
         is_one_poll = is_timed ? block.times[1] <= block.times[0] : has_threads || is_sum;
    state->numbers[HAS_CPU_ROWS] = is_one_poll;
    if (is_timed || has_threads || is_sum == block.has_more)
        return 0;
    return jm_log_warn(state->log,
                       "no column names the CPU, and the rows under each line of headings are "
                       "taken as %s. To be sure, record with CPU among the columns of --show.",
                       is_sum ? "one poll, of which the first row is the sum"
                              : "a poll each, as --Summary writes them");
}

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    char word[8];
    bool is_wanted = state->started;
    if (take_headings(state->places, line)) {
        state->numbers[ROWS_BELOW_HEADINGS] = 0;
        is_wanted = state->started = true;
    } else if (state->started && state->places[WHERE] != SIZE_MAX) {
        is_wanted = strcmp(cell_of(line, state->places[WHERE], word, sizeof word), "-") == 0;
    } else if (state->started && state->numbers[HAS_CPU_ROWS] > 0) {
        is_wanted = !isnan(number_at(line, state->places[PACKAGE])) &&
                    state->numbers[ROWS_BELOW_HEADINGS]++ == 0;
    }
    jm_text_add(row, is_wanted ? line : "");
    return 0;
}

static const struct jm_column_rule columns[] = {{"PkgWatt", "cpu", JM_USUAL_POWER, 1},
                                                {"RAMWatt", "dram", JM_USUAL_POWER, 1},
                                                {"CorWatt", "cores", JM_USUAL_POWER, 1},
                                                {"GFXWatt", "igpu", JM_USUAL_POWER, 1},
                                                {"SysWatt", "platform", JM_USUAL_POWER, 1},
                                                {"Pkg_J", "cpu", JM_ENERGY_COUNTER, 1},
                                                {"RAM_J", "dram", JM_ENERGY_COUNTER, 1},
                                                {"Cor_J", "cores", JM_ENERGY_COUNTER, 1},
                                                {"GFX_J", "igpu", JM_ENERGY_COUNTER, 1},
                                                {"Sys_J", "platform", JM_ENERGY_COUNTER, 1},
                                                {0}};

const struct jm_log_format jm_turbostat_format = {"turbostat",
                                                  "?(*[ \t;,\"])@(PkgWatt|Pkg_J)?([ \t;,\"]*)",
                                                  translate,
                                                  .survey = survey,
                                                  .columns = columns,
                                                  .time = "Time_Of_Day_Seconds",
                                                  .values = JM_SINCE_THE_LAST_ROW,
                                                  .usual_step = "5"};
