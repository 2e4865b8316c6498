#include "cli/logs/time_column.h"

#include "base/number.h"
#include "cli/logs/cells.h"
#include "cli/logs/durations.h"
#include "cli/logs/periods.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>

enum { ROWS_TO_LOOK_AT = 300 };

/* What the first cells of a column are like, if they are read as times. */
struct times {
    size_t filled, stamps, clocks, bare_dates, rises, falls;
    struct jm_stamp example;
    bool is_compact;
    int pair_unit; /* as for a calendar, if the heading or a date beside it shows it */
};

/* 20300314120030 is too large for a Unix time in ms, and too small for one in µs. */
static bool is_compact_date(const char *cell, const char *words)
{
    struct jm_stamp stamp;
    double number;
    return jm_cell_number(cell, 0, &number) && !jm_is_unix_time(number) &&
           ((strspn(cell, "0123456789") >= 12 && jm_starts_with(cell, "20")) ||
            jm_words_have(words, "hhmmss")) &&
           jm_stamp_parse(&(struct jm_calendar){.is_compact = true}, cell, &stamp) &&
           stamp.kind != JM_STAMP_NUMBER;
}

/* 120030, in the column after 20300314. */
static bool is_compact_time(const struct jm_preview *preview, size_t column)
{
    const char *cell = jm_preview_cell(preview, 0, column),
               *date = jm_preview_cell(preview, 0, column - 1);
    struct jm_stamp stamp;
    return strspn(cell, "0123456789") == 6 && strlen(date) == 8 && jm_starts_with(date, "20") &&
           jm_is_bare_date(date) &&
           jm_stamp_parse(&(struct jm_calendar){.is_compact = true}, cell, &stamp) &&
           stamp.kind == JM_STAMP_TIME_OF_DAY;
}

static int stated_pair_unit(const struct jm_preview *preview, size_t column, const char *words)
{
    if (jm_words_have(words, "hh mm|h mm|hhmm"))
        return jm_words_have(words, "ss") ? 0 : 60;
    if (jm_words_have(words, "mm ss|m ss|min sec|min s"))
        return 1;
    bool follows_date = jm_is_bare_date(jm_preview_cell(preview, 0, column - 1));
    return follows_date && !jm_words_have(words, "elapsed|duration|runtime") ? 60 : 0;
}

static struct times look_with(struct jm_calendar calendar, const struct jm_preview *preview,
                              size_t column)
{
    struct times times = {.is_compact = calendar.is_compact, .pair_unit = calendar.pair_unit};
    for (size_t row = 0; row < preview->rows && row < ROWS_TO_LOOK_AT; row++) {
        const char *cell = jm_preview_cell(preview, row, column);
        struct jm_stamp stamp;
        times.filled += !jm_cell_is_missing(cell);
        times.bare_dates += jm_is_bare_date(cell);
        if (!jm_stamp_parse(&calendar, cell, &stamp))
            continue;
        times.rises += times.stamps > 0 && stamp.value > times.example.value;
        times.falls += times.stamps > 0 && stamp.value < times.example.value;
        times.clocks += stamp.kind != JM_STAMP_NUMBER;
        times.stamps++;
        times.example = stamp;
    }
    return times;
}

static struct times look_at(const struct jm_preview *preview, size_t column, const char *words)
{
    return look_with(
        (struct jm_calendar){.is_compact =
                                 is_compact_date(jm_preview_cell(preview, 0, column), words) ||
                                 is_compact_time(preview, column),
                             .pair_unit = stated_pair_unit(preview, column, words)},
        preview, column);
}

static bool is_absolute(const struct times *times)
{
    return 2 * times->clocks > times->filled || jm_is_unix_time(times->example.value);
}

/* A log may be reversed, or have a clock that steps. A duration goes up as often as down. */
static bool is_in_order(const struct times *times)
{
    return times->falls < 2 || times->rises < 2 || 3 * times->falls <= times->rises ||
           3 * times->rises <= times->falls;
}

/* 0 for a column that cannot be the time. */
static int score_of(const struct jm_interpretation *interpretation, size_t column)
{
    enum { VARIES = 100, PARSES = 200 };
    const struct jm_preview *preview = &interpretation->preview;
    const char *heading = jm_column_heading(interpretation, column);
    char words[JM_WORDS_SIZE];
    jm_heading_words(heading, words, sizeof words);
    if (interpretation->format->time)
        return fnmatch(interpretation->format->time, heading, FNM_CASEFOLD) == 0 &&
               look_at(preview, column, words).filled > 0;
    int rank = jm_heading_time_rank(words);
    const char *first = jm_preview_cell(preview, 0, column);
    if (rank == 0 && column > 0 && preview->has_headings && !strchr(first, ':'))
        return 0;
    struct times times = look_at(preview, column, words);
    bool parses = 2 * times.stamps > times.filled;
    if (rank <= 1 && parses) {
        bool is_first_of_two = !preview->has_headings && column == 0 && preview->columns == 2;
        bool rises = times.rises > 0 && times.falls == 0;
        rank = is_absolute(&times) || is_first_of_two || times.pair_unit == 1               ? 2
               : rises && (rank == 1 || (!preview->has_headings && times.example.unit > 0)) ? 1
                                                                                            : 0;
    } else if (rank == 1 || times.filled == 0) {
        rank = 0;
    }
    /* A column of dates alone, even of 20300314, gives way to one with the time of day. */
    parses &= times.bare_dates < times.filled;
    return rank == 0 ? 0
                     : rank + (parses ? PARSES : 0) + (times.rises + times.falls > 0 ? VARIES : 0);
}

static int refuse_for_lack(const struct jm_interpretation *interpretation)
{
    const struct jm_log_format *format = interpretation->format;
    char advice[JM_HEADING_SIZE * 4 + 256] = "";
    if (format->usual_step)
        jm_format_into(advice, sizeof advice, "; for %s that is usually %s", format->name,
                       format->usual_step);
    for (size_t i = 0; i < interpretation->preview.columns && !*advice; i++) {
        struct times times = look_at(&interpretation->preview, i, "");
        if (!jm_column_is_taken(interpretation, i) && times.rises > 0 && times.falls == 0)
            jm_format_into(
                advice, sizeof advice,
                ". Or, if \"%s\" is the time, give --time %s, and its --unit unless that is s",
                jm_column_heading(interpretation, i), jm_column_argument(interpretation, i).text);
    }
    size_t durations = jm_find_durations(interpretation, true), length = strlen(advice);
    if (durations != JM_NO_COLUMN)
        jm_format_into(advice + length, sizeof advice - length,
                       ". Or, if \"%s\" is how long each row lasted, give --duration %s",
                       jm_column_heading(interpretation, durations),
                       jm_column_argument(interpretation, durations).text);
    return jm_fail(EINVAL,
                   "%s, line %zu: there is no time column. Give the seconds between its polls with "
                   "--interval%s",
                   interpretation->path, interpretation->preview.heading_line, advice);
}

/* How the first rows' ends lie to their starts. */
struct periods {
    size_t rows, lasting, moves, meetings; /* the last are the moves to where a row has ended */
};

static struct periods periods_of(const struct jm_preview *preview, size_t start, size_t end)
{
    struct periods periods = {0};
    /* Only the order of the times matters here, which is the same for hours as for minutes. */
    struct jm_calendar calendar = {.pair_unit = 1};
    struct jm_stamp from, to, before[2] = {0};
    for (size_t row = 0; row < preview->rows; row++, periods.rows++) {
        if (!jm_stamp_parse(&calendar, jm_preview_cell(preview, row, start), &from) ||
            !jm_stamp_parse(&calendar, jm_preview_cell(preview, row, end), &to) ||
            from.kind != to.kind)
            continue;
        if (periods.lasting > 0 && from.value != before[0].value) {
            periods.moves++;
            periods.meetings +=
                jm_min(fabs(from.value - before[1].value), fabs(to.value - before[0].value)) <
                0.05 * (to.value - from.value);
        }
        periods.lasting += to.value > from.value;
        before[0] = from;
        before[1] = to;
    }
    return periods;
}

/* A query's or a job's start and end may stand in every row, and are then none of a row's own. */
static bool find_edges(const struct jm_interpretation *interpretation, size_t *start, size_t *end)
{
    const struct jm_preview *preview = &interpretation->preview;
    *start = *end = JM_NO_COLUMN;
    for (size_t i = preview->columns; i-- > 0 && !interpretation->format->name;) {
        bool has_times = !jm_is_bare_date(jm_preview_cell(preview, 0, i));
        *start = has_times && jm_heads_start(interpretation, i) ? i : *start;
        *end = has_times && jm_heads_end(interpretation, i) ? i : *end;
    }
    struct periods periods = periods_of(preview, *start, *end);
    return 2 * periods.lasting > periods.rows && (periods.moves > 0 || periods.rows == 1);
}

static bool is_headed_as_mean(const struct jm_value *value)
{
    return jm_words_have(value->heading.words, "avg|average|mean") && !value->is_nvidia;
}

/* A logger may also note when each of its calls began and returned, which covers next to nothing.
 */
static int take_ends(struct jm_interpretation *interpretation, struct jm_log *log, size_t end)
{
    struct jm_time_column *time = &interpretation->time;
    struct periods periods = periods_of(&interpretation->preview, time->column, end);
    const struct jm_value *poll = NULL;
    time->end = interpretation->metric != JM_NO_COLUMN ? end : JM_NO_COLUMN;
    for (struct jm_value *value = interpretation->values.at; value < JM_END(interpretation->values);
         value++) {
        if (value->kind == JM_VALUE_POWER && interpretation->options->kind != JM_VALUE_POWER) {
            if (2 * periods.meetings > periods.moves || is_headed_as_mean(value))
                value->kind = JM_VALUE_MEAN_POWER;
            else
                poll = value;
        }
        time->end = value->kind != JM_VALUE_POWER ? end : time->end;
    }
    return poll ? jm_log_warn(log,
                              "\"%s\" is taken as the power at each row's start. If it is the mean "
                              "up to its \"%s\", give --kind mean.",
                              poll->name, jm_column_heading(interpretation, end))
                : 0;
}

/* `start` is the column of the rows' starts, if they state their ends too. */
static int choose_column(struct jm_interpretation *interpretation, struct jm_log *log, size_t start)
{
    size_t chosen = JM_NO_COLUMN;
    int best = 0;
    for (size_t i = 0; i < interpretation->preview.columns; i++) {
        int score = jm_column_is_taken(interpretation, i) ? 0 : score_of(interpretation, i);
        chosen = score > best ? i : chosen;
        best = score > best ? score : best;
    }
    if (start != JM_NO_COLUMN &&
        (chosen == JM_NO_COLUMN || jm_heads_start(interpretation, chosen) ||
         jm_heads_end(interpretation, chosen))) {
        interpretation->time.column = start;
        return 0;
    }
    if (chosen == JM_NO_COLUMN)
        return refuse_for_lack(interpretation);
    const char *heading = jm_column_heading(interpretation, interpretation->time.column = chosen);
    char words[JM_WORDS_SIZE];
    jm_heading_words(heading, words, sizeof words);
    struct times times = look_at(&interpretation->preview, chosen, words);
    if (is_absolute(&times) || times.pair_unit == 1 || interpretation->format->translate)
        return 0;
    if (!is_in_order(&times))
        return jm_refuse(interpretation,
                         "\"%s\" goes down as often as up, so it may not be the rows' time. If it "
                         "is, give --time %s to have them sorted. If not, name another column, or "
                         "give --interval",
                         heading, jm_column_argument(interpretation, chosen).text);
    return jm_heading_time_rank(words) == 1 && !interpretation->format->time
               ? jm_log_warn(log,
                             "\"%s\" is taken as the rows' time, since it only rises. If it is a "
                             "duration, give --time or --interval.",
                             heading)
               : 0;
}

static int find_unit(struct jm_interpretation *interpretation, struct jm_log *log,
                     const char *words, const struct times *times)
{
    struct jm_time_column *time = &interpretation->time;
    size_t column = time->column != JM_NO_COLUMN ? time->column : time->duration;
    struct jm_unit stated = jm_unit_in_words(words, JM_UNIT_TIME);
    double given = interpretation->options->units[JM_UNIT_TIME];
    time->unit = given > 0                 ? given
                 : times->example.unit > 0 ? times->example.unit
                                           : jm_stamp_unit(words, times->example.value);
    time->source = given > 0 || times->example.unit > 0 || stated.dimension == JM_UNIT_TIME ||
                           is_absolute(times) || interpretation->format->columns
                       ? JM_UNIT_STATED
                       : JM_UNIT_ASSUMED;
    time->tick =
        time->unit * pow(10, -jm_preview_column(&interpretation->preview, column).decimals);
    if (times->clocks > 0)
        return 0;
    /* The size of a number shows its unit only if it is a Unix time. */
    if (time->source == JM_UNIT_ASSUMED && time->unit != 1)
        return jm_refuse(interpretation,
                         "the times in \"%s\", such as %.0f, state no unit and are no Unix times. "
                         "Give the unit, as with --unit ns or --unit us. If they are dates, write "
                         "their years in full",
                         jm_column_heading(interpretation, column), times->example.value);
    return jm_find_grouping(interpretation, column, &log->calendar.grouping);
}

/* Reads a cell such as "12:46". */
static bool is_pair(const char *cell, double *first)
{
    const char *rest = jm_scan_double(cell, first);
    return rest && *rest == ':' && strspn(rest + 1, "0123456789") == 2 && !rest[3];
}

/* A stopwatch begins near 0:00 and goes past 24:00. A clock begins anywhere, and stays below it. */
static int settle_pairs(const struct jm_interpretation *interpretation, struct jm_log *log,
                        const char *words)
{
    const struct jm_preview *preview = &interpretation->preview;
    size_t column = interpretation->time.column;
    const char *heading = jm_column_heading(interpretation, column),
               *example = jm_preview_cell(preview, 0, column);
    double given = interpretation->options->units[JM_UNIT_TIME], first, most = 0;
    if (!is_pair(example, &first))
        return 0;
    if (given == 1 || given == 60)
        log->calendar.pair_unit = (int)given;
    if (log->calendar.pair_unit > 0)
        return 0;
    for (size_t row = 0; row < preview->rows; row++) {
        double own;
        most = is_pair(jm_preview_cell(preview, row, column), &own) ? jm_max(most, own) : most;
    }
    log->calendar.pair_unit = most > 24 ? 1 : 60;
    if (most > 24)
        return 0;
    if (first < 2 || jm_words_have(words, "elapsed"))
        return jm_refuse(
            interpretation,
            "the times in \"%s\", such as %s, may be hours and minutes, or minutes and "
            "seconds. Give the unit of their last two digits: --unit min or --unit s",
            heading, example);
    return jm_log_warn(
        log,
        "the times in \"%s\", such as %s, are taken as hours and minutes. If they are "
        "minutes and seconds, give --unit s.",
        heading, example);
}

/* A row with a date alone is of that whole day. */
static int settle_days(struct jm_interpretation *interpretation, struct jm_log *log,
                       const char *words, const struct times *times)
{
    const struct jm_preview *preview = &interpretation->preview;
    size_t column = interpretation->time.column, unclear = 0;
    /* 20260314 is a number too. */
    if (times->stamps > 0
            ? times->bare_dates < times->filled || !jm_words_have(words, "date|day|datum")
            : 2 * times->bare_dates <= times->filled)
        return 0;
    log->calendar.takes_days = true;
    interpretation->time.is_start |= !jm_heads_end(interpretation, column);
    for (size_t row = 0; row < preview->rows; row++) {
        const char *cell = jm_preview_cell(preview, row, column);
        unclear += jm_date_is_unclear(cell) || !jm_is_bare_date(cell);
    }
    return unclear < preview->rows
               ? 0
               : jm_refuse(
                     interpretation,
                     "the dates in \"%s\", such as %.20s, may have the day or the month "
                     "first. Save them as in 2026-03-14, or give --interval 86400 if each row "
                     "is a day",
                     jm_column_heading(interpretation, column),
                     jm_preview_cell(preview, 0, column));
}

static int take_durations(struct jm_interpretation *interpretation, struct jm_log *log)
{
    char words[JM_WORDS_SIZE];
    if (jm_column_named(interpretation, interpretation->options->duration,
                        &interpretation->time.duration) != 0)
        return -EINVAL;
    jm_heading_words(jm_column_heading(interpretation, interpretation->time.duration), words,
                     sizeof words);
    struct times times = look_at(&interpretation->preview, interpretation->time.duration, words);
    log->calendar.pair_unit = jm_words_have(words, "mm") ? times.pair_unit : 0;
    return find_unit(interpretation, log, words, &times);
}

/* For times of day. A row's end is on the day of its start, unless it has a date of its own. */
static void find_dates(struct jm_interpretation *interpretation)
{
    struct jm_time_column *time = &interpretation->time;
    for (size_t i = interpretation->preview.columns; i-- > 0;) {
        char words[JM_WORDS_SIZE];
        if (!jm_is_bare_date(jm_preview_cell(&interpretation->preview, 0, i)))
            continue;
        jm_heading_words(jm_column_heading(interpretation, i), words, sizeof words);
        if (i + 1 == time->column || jm_heading_time_rank(words) > 1)
            time->date = i;
        else if (jm_heads_end(interpretation, i))
            time->end_date = i;
    }
}

static void find_zone(const struct jm_interpretation *interpretation, struct jm_calendar *calendar)
{
    const struct jm_time_column *time = &interpretation->time;
    calendar->heading_zone = jm_zone_in_heading(jm_column_heading(interpretation, time->column));
    if (calendar->heading_zone.kind == JM_ZONE_UNSTATED)
        calendar->heading_zone = jm_zone_in_heading(jm_column_heading(interpretation, time->date));
    /* Times of day never ask for their zone. */
    calendar->zone = calendar->heading_zone;
}

/* A mean that is stamped with a start is that of the time after it, and no poll. */
static void find_means(struct jm_interpretation *interpretation)
{
    const struct jm_log_options *options = interpretation->options;
    if (!interpretation->time.is_start || options->duration || options->kind != JM_VALUE_UNDECIDED)
        return;
    for (struct jm_value *value = interpretation->values.at; value < JM_END(interpretation->values);
         value++) {
        if (value->kind == JM_VALUE_POWER && is_headed_as_mean(value))
            value->kind = JM_VALUE_MEAN_POWER;
    }
}

/* Finds how the chosen column is to be read. */
static int take_times(struct jm_interpretation *interpretation, struct jm_log *log)
{
    struct jm_time_column *time = &interpretation->time;
    char words[JM_WORDS_SIZE];
    int status;
    time->is_start = !interpretation->format->name && jm_heads_start(interpretation, time->column);
    jm_heading_words(jm_column_heading(interpretation, time->column), words, sizeof words);
    struct times times = look_at(&interpretation->preview, time->column, words);
    log->calendar.is_compact = times.is_compact;
    log->calendar.pair_unit = times.pair_unit;
    if ((status = settle_pairs(interpretation, log, words)) != 0 ||
        (status = settle_days(interpretation, log, words, &times)) != 0)
        return status;
    times = look_with(log->calendar, &interpretation->preview, time->column);
    if (times.example.kind == JM_STAMP_TIME_OF_DAY)
        find_dates(interpretation);
    find_zone(interpretation, &log->calendar);
    find_means(interpretation);
    return find_unit(interpretation, log, words, &times);
}

int jm_find_time(struct jm_interpretation *interpretation, struct jm_log *log)
{
    struct jm_time_column *time = &interpretation->time;
    const struct jm_log_options *options = interpretation->options;
    if ((options->time != NULL) + (options->interval > 0) + jm_durations_are_given(options) > 1)
        return jm_fail(EINVAL, "--time, --interval and --duration each say when the rows were "
                               "taken, so give only one of them");
    if (options->interval > 0)
        return 0;
    if (jm_durations_are_given(options))
        return take_durations(interpretation, log);
    size_t start, end;
    if (!find_edges(interpretation, &start, &end))
        start = JM_NO_COLUMN;
    int status = options->time ? jm_column_named(interpretation, options->time, &time->column)
                               : choose_column(interpretation, log, start);
    if (status == 0 && time->column == start && !options->duration)
        status = take_ends(interpretation, log, end);
    return status == 0 ? take_times(interpretation, log) : status;
}
