#include "cli/logs/marks.h"

#include "base/number.h"
#include "base/sorted.h"
#include "cli/logs/headings.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_LANES = 1024 };

/*
 * An analysis takes about 140 bytes for a mark and 1 kB for a name, so these keep it under 2 GB. A
 * profile can have as many regions as there can be names.
 */
enum { MOST_MARKS = 4000000, MOST_NAMES = 1 << 20, MOST_NAME_MIB = 128 };

void jm_marks_free(struct jm_marks *marks)
{
    jm_text_set_free(&marks->names);
    free(marks->intervals.at);
    jm_strings_free(&marks->warnings);
    jm_trace_free(marks->trace);
    *marks = (struct jm_marks){0};
}

static int find_path(struct jm_marks *marks, const char *name)
{
    int name_number = jm_text_set_add(&marks->names, name);
    if (marks->names.texts.count > MOST_NAMES || marks->names.bytes > (size_t)MOST_NAME_MIB << 20)
        return jm_fail(EFBIG, "the marks have too many different names: the limit is %d, or %d MiB",
                       MOST_NAMES, MOST_NAME_MIB);
    return name_number < 0 ? name_number : name_number + 1;
}

int jm_marks_add(struct jm_marks *marks, const char *name, double begin, double end)
{
    if (marks->intervals.count == MOST_MARKS)
        return jm_fail(EFBIG, "there are too many marks: the limit is %d. Analyse them in parts",
                       MOST_MARKS);
    int path = find_path(marks, *name ? name : "marks");
    return path < 0 ? path
                    : JM_APPEND(marks->intervals,
                                (struct jm_interval){begin, end, 1, (uint32_t)path, .lane = 0});
}

static int by_lane_and_begin(const void *left, const void *right)
{
    const struct jm_interval *a = left, *b = right;
    if (a->lane != b->lane)
        return a->lane < b->lane ? -1 : 1;
    return a->begin != b->begin ? (a->begin > b->begin) - (a->begin < b->begin)
                                : (a->end > b->end) - (a->end < b->end);
}

/* A name keeps to its lane where it can, so that its calls count as one thread's. */
int jm_marks_assign_lanes(struct jm_marks *marks, const char *path)
{
    jm_index_free(&marks->names.index); /* no more names will come */
    double free_from[MAX_LANES] = {0};
    uint32_t *usual_lane = calloc(marks->names.texts.count + 1, sizeof *usual_lane);
    if (!usual_lane)
        return jm_out_of_memory();
    JM_SORT(marks->intervals, by_lane_and_begin);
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
    JM_SORT(marks->intervals, by_lane_and_begin);
    return 0;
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
    double late = lateness_of_markers(log);
    int status = 0;
    *marks = (struct jm_marks){0};
    for (size_t i = 0; i + 1 < log->markers.count && status >= 0; i++) {
        const struct jm_marker *marker = &log->markers.at[i];
        char words[64];
        jm_heading_words(marker->name, words, sizeof words);
        if (jm_words_have(words, "end|stop") || marker[1].time < marker->time)
            continue;
        bool is_unnamed = strcmp(words, " start ") == 0 || strcmp(words, " begin ") == 0;
        status = jm_marks_add(marks, is_unnamed ? "" : marker->name, marker->time + late,
                              marker[1].time + late);
    }
    if (status == 0 && marks->intervals.count > 0 && late > 0.002)
        status = jm_log_warn(log,
                             "the log's markers are written among rows that are %.3f s later than "
                             "their own times. They were moved that much later, to match the rows.",
                             late);
    return status == 0 && marks->intervals.count > 0 ? jm_marks_assign_lanes(marks, "the log")
                                                     : status;
}
