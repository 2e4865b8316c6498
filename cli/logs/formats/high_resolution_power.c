/*
 * The output of high_resolution_power.h, among the program's own. A comment gives the kernel's
 * duration. The kernel is then launched again and again, with a row whenever the reading changes:
 *
 *     20.1 ms <TAB> 49.5 W <TAB> 51 C <TAB> 0 <TAB> 27256.3 ms
 *
 * The first cell counts from this launch. The last counts from the first launch, but is the time of
 * the row before. A launch's first row holds the reading at the launch, dated one period before its
 * second row, and the last cell of that second row is the launch itself.
 */
#include "cli/logs/format.h"

#include "base/number.h"

#include <math.h>
#include <string.h>

/* The numbers that are kept, in seconds and watts. The places count the rows of this launch. */
enum { DURATION, LAUNCH, PERIOD, SINCE_LAUNCH, WATTS };
enum { ROWS };

/* The cells may be rounded to 0.1 ms. */
static const double ROUNDING = 3e-4;

static bool scan_row(const char *line, double *cells)
{
    static const char *const units[] = {"ms", "W", "C", "", "ms"};
    for (size_t i = 0; i < JM_COUNT_OF(units); i++) {
        if (!(line = jm_scan_double(line + strspn(line, " \t,;\""), &cells[i])) ||
            !jm_starts_with(line += strspn(line, " "), units[i]) ||
            !(fabs(cells[i]) < JM_LONGEST_LOG))
            return false;
        line += strlen(units[i]);
    }
    return true;
}

static void write_row(struct jm_translation *state, double time, double watts, struct jm_text *row)
{
    if (state->started && time <= state->time)
        return;
    state->first_time = state->started ? state->first_time : time;
    state->started = true;
    state->time = time;
    jm_text_printf(row, "%.8f\t%.5f\n", time, watts);
}

static int begin_launch(struct jm_translation *state, double launch, double since_launch,
                        struct jm_text *row)
{
    double *kept = state->numbers;
    kept[LAUNCH] = launch;
    kept[PERIOD] = since_launch - kept[SINCE_LAUNCH];
    if (kept[SINCE_LAUNCH] > 0)
        write_row(state, launch, kept[WATTS], row);
    write_row(state, launch + kept[SINCE_LAUNCH], kept[WATTS], row);
    double begin = launch - state->first_time, end = begin + kept[DURATION];
    state->log->has_one_kernel = kept[DURATION] > 0;
    int status = kept[DURATION] > 0 ? jm_translation_mark(state, "kernel", 6, begin, begin) : 0;
    return status == 0 && kept[DURATION] > 0 ? jm_translation_mark(state, "end", 3, end, end)
                                             : status;
}

static int translate(struct jm_translation *state, const char *line, struct jm_text *row)
{
    enum { MOST_REPEATS = 10000 };
    static const char COMMENT[] = "#Kernel execution time:";
    double *kept = state->numbers, cells[5];
    int status = 0;
    if (strstr(line, COMMENT) &&
        jm_scan_double(jm_skip_space(strstr(line, COMMENT) + strlen(COMMENT)), cells))
        kept[DURATION] = cells[0] / 1000;
    if (!scan_row(line, cells))
        return 0;
    double since_launch = cells[0] / 1000, before = cells[4] / 1000, last = kept[SINCE_LAUNCH];
    bool follows = fabs(before - kept[LAUNCH] - last) < ROUNDING ||
                   fabs(before - kept[LAUNCH] - since_launch) < ROUNDING || last < kept[DURATION];
    if (state->places[ROWS] == 1)
        status = begin_launch(state, before, since_launch, row);
    else if (since_launch <= last || !follows)
        state->places[ROWS] = 0;
    /* Updates that repeated a reading have no row. Without them the time would look like a gap. */
    for (int i = 1; state->places[ROWS] > 1 && last < kept[DURATION] && kept[PERIOD] > ROUNDING &&
                    i < MOST_REPEATS && last + (i + 0.5) * kept[PERIOD] < since_launch;
         i++)
        write_row(state, kept[LAUNCH] + last + i * kept[PERIOD], kept[WATTS], row);
    state->log->shows_decay |= state->places[ROWS] > 1 && last >= kept[DURATION];
    if (state->places[ROWS]++ > 0)
        write_row(state, kept[LAUNCH] + since_launch, cells[1], row);
    kept[SINCE_LAUNCH] = since_launch;
    kept[WATTS] = cells[1];
    return status;
}

static const struct jm_column_rule columns[] = {{"power", "gpu:0", JM_USUAL_POWER, 1}, {0}};

const struct jm_log_format jm_high_resolution_power_format = {
    "high_resolution_power.h",
    "@(*#Kernel execution time:*ms*|[-0-9]* ms\t[0-9]* W\t[0-9]* C\t+([0-9])\t[-0-9]* ms*)",
    translate,
    "time since the first launch\tpower",
    columns,
    .time = "time *",
    .note = "Each launch is a call of the region \"kernel\", and the total includes the pauses "
            "between them."};
