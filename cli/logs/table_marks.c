#include "cli/logs/table_marks.h"

#include "base/number.h"
#include "cli/logs/headings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct reader {
    struct jm_marks *marks;
    const struct jm_log *log;
    struct jm_rows rows;
    struct jm_calendar calendar;
    size_t name, edges[2];
    /* Seconds per unit of each edge, as its heading says; 0 if that depends on the number. */
    double named_units[2];
};

/* Returns 1 for headings, 0 for a first row that is a mark, or an error. */
static int read_headings(void *arg, bool first)
{
    struct reader *reader = arg;
    static const char *const edge_names[] = {"start|begin|from", "end|stop|to|finish"};
    size_t count = reader->rows.starts.count;
    struct jm_stamp stamp;
    reader->name = reader->edges[0] = reader->edges[1] = JM_NO_COLUMN;
    if (first && (count == 2 || count == 3) &&
        jm_stamp_parse(&reader->calendar, jm_rows_cell(&reader->rows, count - 2), &stamp) &&
        jm_stamp_parse(&reader->calendar, jm_rows_cell(&reader->rows, count - 1), &stamp)) {
        reader->name = count == 3 ? 0 : JM_NO_COLUMN;
        reader->edges[0] = count - 2;
        reader->edges[1] = count - 1;
        return 0;
    }
    for (size_t i = count; i-- > 0;) {
        char words[64];
        jm_heading_words(jm_rows_cell(&reader->rows, i), words, sizeof words);
        if (jm_words_have(words, "name|label|region"))
            reader->name = i;
        for (int edge = 0; edge < 2; edge++) {
            if (jm_words_have(words, edge_names[edge])) {
                reader->edges[edge] = i;
                bool names_unit = jm_stamp_unit(words, 0) == jm_stamp_unit(words, INFINITY);
                reader->named_units[edge] = names_unit ? jm_stamp_unit(words, 0) : 0;
            }
        }
    }
    if (reader->edges[0] == JM_NO_COLUMN || reader->edges[1] == JM_NO_COLUMN)
        return jm_rows_fail(&reader->rows,
                            "marks need the columns start and end, and may have name");
    return 1;
}

static int read_edge(struct reader *reader, int edge, double *time)
{
    const char *cell = jm_rows_cell(&reader->rows, reader->edges[edge]);
    struct jm_stamp stamp;
    if (!jm_stamp_parse(&reader->calendar, cell, &stamp))
        return jm_rows_fail(&reader->rows, "\"%.40s\" is neither a number nor a date", cell);
    if (!jm_log_time_of(reader->log, stamp, reader->named_units[edge], time))
        return jm_rows_fail(&reader->rows,
                            "\"%.40s\" is a date, but the log has none to match it with", cell);
    return 0;
}

static int read_mark(struct reader *reader)
{
    struct jm_interval interval = {0};
    if (read_edge(reader, 0, &interval.begin) != 0 || read_edge(reader, 1, &interval.end) != 0)
        return -EINVAL;
    if (!(interval.begin > -JM_LONGEST_LOG && interval.end < JM_LONGEST_LOG))
        return jm_rows_fail(
            &reader->rows, "the mark is centuries from the log's first row. Are both in one unit?");
    if (interval.end < interval.begin)
        return jm_rows_fail(&reader->rows, "the mark ends before it starts");
    return jm_marks_add(reader->marks, jm_rows_cell(&reader->rows, reader->name), interval.begin,
                        interval.end);
}

static int read_marks(struct reader *reader)
{
    int status = jm_rows_find_headings(&reader->rows, read_headings, reader);
    if (status >= 0)
        status = status > 0 ? jm_rows_next(&reader->rows) : 1;
    for (; status > 0; status = jm_rows_next(&reader->rows)) {
        if ((status = read_mark(reader)) != 0)
            return status;
        jm_lines_note_use(reader->rows.lines);
    }
    if (status == 0 && reader->marks->intervals.count == 0)
        return jm_fail(EINVAL, "%s holds no marks", reader->rows.lines->path);
    return status;
}

int jm_table_marks_read(struct jm_marks *marks, struct jm_lines *lines, const struct jm_log *log)
{
    struct reader reader = {
        .marks = marks, .log = log, .rows = {.lines = lines}, .calendar = log->calendar};
    int status = read_marks(&reader);
    jm_rows_close(&reader.rows);
    return status == 0 ? jm_marks_assign_lanes(marks, lines->path) : status;
}
