#include "cli/logs/marks.h"

#include "base/index.h"
#include "base/number.h"
#include "cli/logs/headings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_LANES = 1024 };

/* A number as large as this, beside a log with dates, is a Unix time. */
static const double LEAST_UNIX_TIME = 1e9;

struct reader {
    struct jm_marks *marks;
    const struct jm_log *log;
    struct jm_rows rows;
    struct jm_calendar calendar;
    struct jm_index by_name;
    size_t name, edges[2];
    /* Seconds per unit of each edge, as its heading says; 0 if that depends on the number. */
    double named_units[2];
};

void jm_marks_free(struct jm_marks *marks)
{
    jm_strings_free(&marks->names);
    free(marks->intervals.at);
    *marks = (struct jm_marks){0};
}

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

static double seconds_of_day(double unix_time)
{
    struct tm fields;
    localtime_r(&(time_t){(time_t)unix_time}, &fields);
    return fields.tm_hour * 3600 + fields.tm_min * 60 + fields.tm_sec +
           (unix_time - floor(unix_time));
}

static int read_edge(struct reader *reader, int edge, double *time)
{
    const struct jm_log *log = reader->log;
    const char *cell = jm_rows_cell(&reader->rows, reader->edges[edge]);
    struct jm_stamp stamp;
    if (!jm_stamp_parse(&reader->calendar, cell, &stamp))
        return jm_rows_fail(&reader->rows, "\"%.40s\" is neither a number nor a date", cell);
    double seconds = stamp.value;
    if (stamp.kind == JM_STAMP_NUMBER) {
        seconds *= reader->named_units[edge] > 0  ? reader->named_units[edge]
                   : log->axis == JM_STAMP_NUMBER ? log->unit
                                                  : jm_stamp_unit("", seconds);
        bool absolute = log->axis == JM_STAMP_NUMBER ||
                        (log->axis == JM_STAMP_DATE && seconds > LEAST_UNIX_TIME);
        *time = absolute ? seconds - log->origin : seconds;
        return 0;
    }
    if (log->axis == JM_STAMP_NUMBER && log->origin < LEAST_UNIX_TIME)
        return jm_rows_fail(&reader->rows,
                            "\"%.40s\" is a date, but the log has none to match it with", cell);
    if (stamp.kind == JM_STAMP_DATE && log->axis != JM_STAMP_TIME_OF_DAY) {
        *time = seconds - log->origin;
        return 0;
    }
    *time = (stamp.kind == JM_STAMP_DATE ? seconds_of_day(seconds) : seconds) -
            (log->axis == JM_STAMP_TIME_OF_DAY ? log->origin : seconds_of_day(log->origin));
    *time += *time < -3600 ? 86400 : 0;
    return 0;
}

static int find_path(struct reader *reader, const char *name)
{
    jm_strings *names = &reader->marks->names;
    uint32_t hash = jm_hash_string(name), item;
    for (size_t cursor = 0; jm_index_next(&reader->by_name, hash, &cursor, &item);) {
        if (strcmp(names->at[item], name) == 0)
            return (int)item + 1;
    }
    if (jm_strings_add(names, strdup(name)) != 0 ||
        jm_index_add(&reader->by_name, hash, names->count - 1) != 0)
        return -ENOMEM;
    return (int)names->count;
}

static int read_mark(struct reader *reader)
{
    struct jm_interval interval = {.fraction = 1};
    if (read_edge(reader, 0, &interval.begin) != 0 || read_edge(reader, 1, &interval.end) != 0)
        return -EINVAL;
    if (!(interval.begin > -JM_LONGEST_LOG && interval.end < JM_LONGEST_LOG))
        return jm_rows_fail(
            &reader->rows, "the mark is centuries from the log's first row. Are both in one unit?");
    if (interval.end < interval.begin)
        return jm_rows_fail(&reader->rows, "the mark ends before it starts");
    const char *name = jm_rows_cell(&reader->rows, reader->name);
    int path_number = find_path(reader, *name ? name : "marks");
    interval.path = (uint32_t)path_number;
    return path_number < 0 ? path_number : JM_APPEND(reader->marks->intervals, interval);
}

static int by_lane_and_begin(const void *left, const void *right)
{
    const struct jm_interval *a = left, *b = right;
    if (a->lane != b->lane)
        return a->lane < b->lane ? -1 : 1;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

/* Most files are in order already, and seeing that is far quicker than sorting. */
static void sort_marks(struct jm_marks *marks)
{
    struct jm_interval *intervals = marks->intervals.at;
    size_t sorted = 1;
    while (sorted < marks->intervals.count &&
           by_lane_and_begin(&intervals[sorted - 1], &intervals[sorted]) <= 0)
        sorted++;
    if (sorted < marks->intervals.count)
        qsort(intervals, marks->intervals.count, sizeof *intervals, by_lane_and_begin);
}

/* A name keeps to its lane where it can, so that its calls count as one thread's. */
static int assign_lanes(struct jm_marks *marks, const char *path)
{
    double free_from[MAX_LANES] = {0};
    uint32_t *usual_lane = calloc(marks->names.count + 1, sizeof *usual_lane);
    if (!usual_lane)
        return jm_out_of_memory();
    sort_marks(marks);
    for (struct jm_interval *interval = marks->intervals.at; interval < JM_END(marks->intervals);
         interval++) {
        uint32_t lane = usual_lane[interval->path];
        if (marks->lanes == 0 || free_from[lane] > interval->begin) {
            for (lane = 0; lane < marks->lanes && free_from[lane] > interval->begin;)
                lane++;
        }
        if (lane == MAX_LANES) {
            free(usual_lane);
            return jm_fail(EINVAL, "%s: more than %d marks overlap", path, MAX_LANES);
        }
        marks->lanes += lane == marks->lanes;
        free_from[lane] = interval->end;
        interval->lane = usual_lane[interval->path] = lane;
    }
    free(usual_lane);
    sort_marks(marks);
    return 0;
}

static int read_marks(struct reader *reader)
{
    int status = jm_rows_find_headings(&reader->rows, read_headings, reader);
    if (status >= 0)
        status = status > 0 ? jm_rows_next(&reader->rows) : 1;
    for (; status > 0; status = jm_rows_next(&reader->rows)) {
        if ((status = read_mark(reader)) != 0)
            return status;
    }
    if (status == 0 && reader->marks->intervals.count == 0)
        return jm_fail(EINVAL, "%s holds no marks", reader->rows.lines->path);
    return status;
}

int jm_marks_read_lines(struct jm_marks *marks, struct jm_lines *lines, const struct jm_log *log)
{
    struct reader reader = {
        .marks = marks, .log = log, .rows = {.lines = lines}, .calendar = log->calendar};
    *marks = (struct jm_marks){0};
    int status = read_marks(&reader);
    if (status == 0)
        status = assign_lanes(marks, lines->path);
    jm_rows_close(&reader.rows);
    jm_index_free(&reader.by_name);
    return status;
}

int jm_marks_read(struct jm_marks *marks, const char *path, const struct jm_log *log)
{
    struct jm_lines lines;
    *marks = (struct jm_marks){0};
    int status = jm_lines_open(&lines, path);
    if (status == 0)
        status = jm_marks_read_lines(marks, &lines, log);
    jm_lines_close(&lines);
    return status;
}

/*
 * PMT's markers count from a moment a little after its first row. They stand between the right
 * rows, though, which shows by how much they must be shifted.
 */
static double lateness_of_markers(const struct jm_log *log)
{
    double late = 0;
    for (size_t i = 0; i < log->markers.count; i++)
        late = jm_max(late, log->markers.at[i].after - log->markers.at[i].time);
    return late;
}

int jm_marks_from_markers(struct jm_marks *marks, struct jm_log *log)
{
    struct reader reader = {.marks = marks};
    double late = lateness_of_markers(log);
    int status = 0;
    *marks = (struct jm_marks){0};
    for (size_t i = 0; i + 1 < log->markers.count && status >= 0; i++) {
        const struct jm_marker *marker = &log->markers.at[i];
        char words[64];
        jm_heading_words(marker->name, words, sizeof words);
        if (jm_words_have(words, "end|stop") || marker[1].time < marker->time)
            continue;
        status = find_path(&reader, strcmp(words, " start ") == 0 ||
                                            strcmp(words, " begin ") == 0 || !*marker->name
                                        ? "marks"
                                        : marker->name);
        if (status >= 0)
            status = JM_APPEND(marks->intervals,
                               (struct jm_interval){marker->time + late, marker[1].time + late, 1,
                                                    (uint32_t)status, 0, 0});
    }
    jm_index_free(&reader.by_name);
    if (status == 0 && marks->intervals.count > 0 && late > 0.002)
        status = jm_log_warn(log,
                             "the log's markers stand among rows %.3f s later than their times "
                             "say, so they were moved there.",
                             late);
    return status == 0 && marks->intervals.count > 0 ? assign_lanes(marks, "the log") : status;
}
