#include "cli/logs/table_marks.h"

#include "base/number.h"
#include "cli/logs/preview.h"
#include "cli/logs/words.h"

#include <math.h>
#include <string.h>

enum { START, END, EDGES };

struct edge {
    size_t column;
    double unit; /* in seconds, as its heading says; 0 if that depends on the number */
    double sum;  /* of its cells so far */
};

struct reader {
    struct jm_marks *marks;
    const struct jm_log *log;
    struct jm_rows rows;
    struct jm_preview preview;
    struct jm_calendar calendar;
    size_t name;
    bool lacks_zone; /* some date or time of day states none */
    struct edge edges[EDGES];
};

/* Without headings, the columns are the start and the end, perhaps after a name. */
static int find_columns(struct reader *reader)
{
    static const char *const edge_names[EDGES] = {"start|begin|from", "end|stop|to|finish"};
    const struct jm_preview *preview = &reader->preview;
    bool is_bare = !preview->has_headings && (preview->columns == 2 || preview->columns == 3);
    reader->name = is_bare && preview->columns == 3 ? 0 : JM_NO_COLUMN;
    for (size_t e = 0; e < EDGES; e++)
        reader->edges[e].column = is_bare ? preview->columns - EDGES + e : JM_NO_COLUMN;
    for (size_t i = preview->columns; i-- > 0 && preview->has_headings;) {
        char words[JM_WORDS_SIZE];
        jm_heading_words(preview->headings.at[i], words, sizeof words);
        if (jm_words_have(words, "name|label|region"))
            reader->name = i;
        for (size_t e = 0; e < EDGES; e++) {
            struct jm_unit unit = jm_unit_in_words(words, JM_UNIT_TIME);
            if (jm_words_have(words, edge_names[e]))
                reader->edges[e] =
                    (struct edge){i, .unit = unit.dimension == JM_UNIT_TIME ? unit.scale : 0};
        }
    }
    if (reader->edges[START].column == JM_NO_COLUMN || reader->edges[END].column == JM_NO_COLUMN)
        return jm_fail(EINVAL,
                       "%s, line %zu: marks need the columns start and end, and may have name",
                       reader->rows.lines->path, preview->heading_line);
    return 0;
}

/* Both columns are written in one way, so either can settle what "1,250" is. */
static int find_grouping(struct reader *reader)
{
    const char *unclear = NULL;
    reader->calendar.grouping = 0;
    for (size_t e = 0; e < EDGES; e++) {
        const char *example;
        char grouping = jm_preview_grouping(&reader->preview, reader->edges[e].column,
                                            reader->rows.separator, &example);
        if (grouping == '?')
            unclear = example;
        else if (grouping)
            reader->calendar.grouping = grouping;
    }
    if (!unclear || reader->calendar.grouping)
        return 0;
    return jm_fail(EINVAL,
                   "%s: the %s of \"%.40s\" may group thousands or be decimal. Save the marks "
                   "without grouping, or with other than three decimals",
                   reader->rows.lines->path, strchr(unclear, ',') ? "comma" : "point", unclear);
}

/* The marks are written like the log, but need not be in its zone. */
static void find_zone(struct reader *reader)
{
    const struct jm_preview *preview = &reader->preview;
    struct jm_calendar *calendar = &reader->calendar;
    calendar->minute.length = 0;
    calendar->heading_zone = jm_zone_in_heading(preview->headings.at[reader->edges[START].column]);
    if (calendar->heading_zone.kind == JM_ZONE_UNSTATED)
        calendar->heading_zone =
            jm_zone_in_heading(preview->headings.at[reader->edges[END].column]);
}

/* Dates in an unknown zone were read as local, so only others read alike can match them. */
static int check_zone(struct reader *reader, struct jm_stamp stamp)
{
    const struct jm_zone *own = &reader->calendar.zone, *logged = &reader->log->calendar.zone;
    bool is_dated = stamp.kind == JM_STAMP_DATE;
    if (stamp.kind == JM_STAMP_NUMBER && !jm_is_unix_time(stamp.value))
        return 0;
    enum jm_zone_kind kind = is_dated                        ? own->kind
                             : stamp.kind == JM_STAMP_NUMBER ? JM_ZONE_KNOWN
                                                             : JM_ZONE_UNSTATED;
    bool log_is_fixed = logged->kind == JM_ZONE_KNOWN || reader->log->axis == JM_STAMP_NUMBER;
    reader->lacks_zone |= kind == JM_ZONE_UNSTATED;
    if (logged->kind == JM_ZONE_UNKNOWN &&
        (kind == JM_ZONE_KNOWN ||
         (kind == JM_ZONE_UNKNOWN && strcmp(own->name, logged->name) != 0)))
        return jm_fail(EINVAL,
                       "the log's time zone is \"%s\", whose offset is not known, so the marks "
                       "cannot be placed. " JM_ZONE_ADVICE,
                       logged->name);
    return kind == JM_ZONE_UNKNOWN && log_is_fixed
               ? jm_rows_fail(
                     &reader->rows,
                     "the mark's time zone is \"%s\", whose offset is not known. " JM_ZONE_ADVICE,
                     own->name)
               : 0;
}

static int warn_of_zones(const struct reader *reader)
{
    int ahead = jm_log_ahead_of_local(reader->log);
    struct jm_text text = {0};
    if (!reader->lacks_zone || ahead == 0)
        return 0;
    jm_text_add(&text,
                "the marks state no time zone and are read in the local one, but the log's is ");
    jm_write_hours(ahead, &text);
    jm_text_printf(&text, " %s that. If they are in the log's zone, set TZ to it.",
                   ahead > 0 ? "ahead of" : "behind");
    return jm_strings_add(&reader->marks->warnings, jm_text_take(&text));
}

static int read_edge(struct reader *reader, size_t e, struct jm_stamp *stamp, double *time)
{
    const char *cell = jm_rows_cell(&reader->rows, reader->edges[e].column);
    if (!*cell)
        return jm_rows_fail(&reader->rows, "the mark has no %s", e == START ? "start" : "end");
    if (!jm_stamp_parse(&reader->calendar, cell, stamp))
        return jm_rows_fail(&reader->rows, "\"%.40s\" is neither a number nor a date", cell);
    if (stamp->kind == JM_STAMP_NUMBER && stamp->cycle > 0 &&
        (reader->log->axis != JM_STAMP_NUMBER || jm_log_has_dates(reader->log)))
        return jm_rows_fail(&reader->rows,
                            "\"%.40s\" has no hour, as when a spreadsheet has cut a time short. "
                            "Save the marks with whole times, or as seconds",
                            cell);
    if (!jm_log_time_of(reader->log, *stamp, reader->edges[e].unit, time))
        return jm_rows_fail(&reader->rows,
                            "\"%.40s\" is a date, but the log has none to match it with", cell);
    return check_zone(reader, *stamp);
}

/* Files that were joined have their headings again. */
static bool repeats_headings(const struct reader *reader)
{
    const jm_strings *repeats = &reader->preview.repeats;
    size_t column = reader->edges[START].column;
    for (size_t i = column; i < repeats->count; i += reader->preview.columns) {
        if (*repeats->at[i] && strcmp(repeats->at[i], jm_rows_cell(&reader->rows, column)) == 0)
            return true;
    }
    return false;
}

/* A mark may be called "total" too, but only a spreadsheet's row has the sums of the others. */
static bool is_row_of_sums(const struct reader *reader, const struct jm_stamp *stamps)
{
    char words[JM_WORDS_SIZE];
    for (size_t e = 0; e < EDGES; e++) {
        if (fabs(stamps[e].value - reader->edges[e].sum) > 1e-4 * fabs(reader->edges[e].sum))
            return false;
    }
    jm_heading_words(jm_rows_cell(&reader->rows, reader->name), words, sizeof words);
    return reader->marks->intervals.count > 1 && jm_words_have(words, "total|sum");
}

/*
 * A clock's reading without a fraction has most likely lost it, as with `date +%s`. A small number
 * such as 10 was chosen by someone, and is meant exactly.
 */
static double cut_of(const struct reader *reader, size_t e, struct jm_stamp stamp)
{
    if (stamp.kind != JM_STAMP_NUMBER)
        return stamp.resolution >= 1 ? stamp.resolution : 0;
    const char *cell = jm_rows_cell(&reader->rows, reader->edges[e].column);
    const char *mark = strpbrk(cell, ".,");
    bool has_fraction =
        stamp.value != floor(stamp.value) || (mark && *mark != reader->calendar.grouping);
    return jm_is_unix_time(stamp.value) && !has_fraction ? jm_stamp_unit("", stamp.value) : 0;
}

static int read_mark(struct reader *reader)
{
    struct jm_stamp stamps[EDGES] = {0};
    double times[EDGES] = {0};
    if (repeats_headings(reader))
        return 0;
    for (size_t e = 0; e < EDGES; e++) {
        if (read_edge(reader, e, &stamps[e], &times[e]) != 0)
            return -EINVAL;
    }
    if (is_row_of_sums(reader, stamps))
        return 0;
    for (size_t e = 0; e < EDGES; e++) {
        reader->edges[e].sum += stamps[e].value;
        reader->marks->resolution = jm_min(reader->marks->resolution, cut_of(reader, e, stamps[e]));
    }
    if (!(times[START] > -JM_LONGEST_LOG && times[END] < JM_LONGEST_LOG))
        return jm_rows_fail(
            &reader->rows, "the mark is centuries from the log's first row. Are both in one unit?");
    if (times[END] < times[START])
        return jm_rows_fail(&reader->rows, "the mark ends before it starts");
    jm_lines_note_use(reader->rows.lines);
    return jm_marks_add(reader->marks, jm_rows_cell(&reader->rows, reader->name), times[START],
                        times[END]);
}

static int read_marks(struct reader *reader)
{
    int status = jm_preview_open(&reader->preview, &reader->rows);
    if (status == 0 && (status = find_columns(reader)) == 0) {
        find_zone(reader);
        status = find_grouping(reader);
    }
    reader->marks->resolution = INFINITY;
    while (status == 0 && (status = jm_rows_next(&reader->rows)) > 0)
        status = read_mark(reader);
    if (status == 0 && reader->marks->intervals.count == 0)
        return jm_fail(EINVAL, "%s holds no marks", reader->rows.lines->path);
    return status == 0 ? warn_of_zones(reader) : status;
}

int jm_table_marks_read(struct jm_marks *marks, struct jm_lines *lines, const struct jm_log *log)
{
    static const struct jm_log_format plain;
    struct reader reader = {
        .marks = marks, .log = log, .rows = {lines, .format = &plain}, .calendar = log->calendar};
    int status = read_marks(&reader);
    jm_preview_free(&reader.preview);
    jm_rows_close(&reader.rows);
    return status == 0 ? jm_marks_assign_lanes(marks, lines->path) : status;
}
