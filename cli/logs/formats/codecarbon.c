/*
 * CodeCarbon's emissions.csv. A row is a whole run, with its duration in seconds and its energy in
 * kWh. A run that was flushed has several rows, each of which counts from the run's start.
 */
#include "cli/logs/rows.h"

#include "cli/logs/cells.h"

#include <string.h>
#include <strings.h>

enum { DURATION, FIGURES = 5, RUN = FIGURES, TASK, STAMP };

/* A run's entry has the figures that have been counted, and then these of its last row. */
enum { LAST_DURATION = FIGURES, LAST_STAMP };

static const char *const headings[] = {"duration",   "energy_consumed", "cpu_energy", "gpu_energy",
                                       "ram_energy", "run_id",          "task_name",  "timestamp"};

static void write_totals(const struct jm_translation *state, struct jm_text *row)
{
    for (size_t i = 0; i < FIGURES; i++) {
        if (state->places[i] != SIZE_MAX)
            jm_text_printf(row, "%s%.12f", i > 0 ? "\t" : "", state->numbers[i]);
    }
}

/* Returns whether the row is one of headings. */
static bool take_headings(struct jm_translation *state, const struct jm_rows *cells,
                          struct jm_text *row)
{
    size_t places[JM_COUNT_OF(headings)];
    for (size_t i = 0; i < JM_COUNT_OF(headings); i++) {
        places[i] = SIZE_MAX;
        for (size_t column = 0; column < cells->starts.count; column++)
            places[i] =
                strcasecmp(jm_rows_cell(cells, column), headings[i]) == 0 ? column : places[i];
    }
    if (places[DURATION] == SIZE_MAX)
        return false;
    memcpy(state->places, places, sizeof places);
    for (size_t i = 0; i < FIGURES && !state->started; i++) {
        if (places[i] != SIZE_MAX)
            jm_text_printf(row, "%s%s", i > 0 ? "\t" : "", headings[i]);
    }
    if (!state->started) {
        jm_text_add(row, "\n");
        write_totals(state, row);
    }
    return state->started = true;
}

/*
 * A tracker that is started again keeps its run_id, and counts from 0. Otherwise the later of two
 * rows is the longer, in whichever order the file has been sorted.
 */
static bool has_same_start(double *run, double duration, const char *timestamp)
{
    struct jm_stamp stamp;
    bool is_dated = jm_stamp_parse(&(struct jm_calendar){0}, timestamp, &stamp);
    double later = is_dated ? stamp.value - run[LAST_STAMP] : 1,
           longer = duration - run[LAST_DURATION];
    run[LAST_DURATION] = duration;
    run[LAST_STAMP] = is_dated ? stamp.value : 0;
    return later * longer >= 0;
}

static void take_run(struct jm_translation *state, const struct jm_rows *cells, struct jm_text *row)
{
    double figures[FIGURES] = {0};
    for (size_t i = 0; i < FIGURES; i++) {
        /* The table reader counts what is passed on as a row that it cannot read. */
        if (!jm_cell_number(jm_rows_cell(cells, state->places[i]), 0, &figures[i]) && i < 2) {
            jm_text_add(row, "no duration or energy");
            return;
        }
    }
    double *before =
        state->entries[jm_translation_find(state, jm_rows_cell(cells, state->places[RUN]))].numbers;
    bool goes_on =
        state->places[TASK] == SIZE_MAX &&
        has_same_start(before, figures[DURATION], jm_rows_cell(cells, state->places[STAMP]));
    if (goes_on && figures[DURATION] < before[DURATION])
        return;
    for (size_t i = 0; i < FIGURES; i++) {
        state->numbers[i] += figures[i] - (goes_on ? before[i] : 0);
        before[i] = figures[i];
    }
    write_totals(state, row);
}

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    struct jm_rows cells = {&(struct jm_lines){.path = "CodeCarbon's CSV"},
                            .separator = state->key[0]};
    if (!state->started)
        cells.separator = state->key[0] = jm_separator_of(line);
    int status = jm_rows_split(&cells, line);
    if (status == 0 && !take_headings(state, &cells, row) && state->started &&
        line[strspn(line, ",; \t")])
        take_run(state, &cells, row);
    jm_rows_close(&cells);
    return status;
}

static const struct jm_column_rule columns[] = {{"*energy*", "", JM_ENERGY_COUNTER, 3.6e6}, {0}};

const struct jm_log_format jm_codecarbon_format = {
    "CodeCarbon",
    "*run_id*duration*energy_consumed*",
    translate,
    .columns = columns,
    .time = "duration",
    .total = "energy_consumed",
    .note = "Its runs are laid end to end. CodeCarbon may have estimated these figures, and the ± "
            "leaves that out."};
