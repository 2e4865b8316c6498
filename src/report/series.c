#include "report/series.h"

#include "report/csv.h"

#include <stdlib.h>

enum file { READINGS, UPDATES, POWER };

enum { BUFFER_BYTES = 1 << 16 };

/* NULL once the series is closed. */
static struct jm_text *begin_row(struct jm_recorder *recorder, enum file which, const char *channel)
{
    struct jm_row_file *file = &((struct jm_series *)recorder)->files[which];
    if (!file->path || file->error || jm_row_file_flush(file, BUFFER_BYTES) != 0)
        return NULL;
    jm_csv_text(&file->rows, channel);
    return &file->rows;
}

static const char *readout_name(const struct jm_filter *readout)
{
    return readout->counter ? "joules" : readout->average > 1 ? "average_watts" : "watts";
}

static void write_reading(struct jm_recorder *recorder, const char *channel,
                          const struct jm_filter *readout, const struct jm_poll *poll)
{
    struct jm_text *row = begin_row(recorder, READINGS, channel);
    if (row)
        jm_text_printf(row, ",%.6f,%s,%.15g\n", (poll->before + poll->after) / 2,
                       readout_name(readout), poll->value);
}

static void write_update(struct jm_recorder *recorder, const char *channel,
                         const struct jm_filter *readout, const struct jm_update *update)
{
    struct jm_text *row = begin_row(recorder, UPDATES, channel);
    if (row)
        jm_text_printf(row, ",%.6f,%s,%.15g\n", update->time, readout_name(readout), update->value);
}

static void write_piece(struct jm_recorder *recorder, const char *channel,
                        const struct jm_piece *piece)
{
    struct jm_text *row = begin_row(recorder, POWER, channel);
    if (row)
        jm_text_printf(row, ",%.6f,%.6f,%.6g,%.3g\n", piece->begin, piece->end, piece->watts,
                       piece->uncertainty);
}

int jm_series_open(struct jm_series *series, const char *prefix)
{
    static const char *const names[JM_SERIES_FILES] = {"readings", "updates", "power"};
    *series = (struct jm_series){.recorder = {write_reading, write_update, write_piece}};
    int status = 0;
    for (int i = 0; i < JM_SERIES_FILES && status == 0; i++) {
        char *path = jm_format("%s.%s.csv", prefix, names[i]);
        status = path ? jm_row_file_open(&series->files[i], path) : jm_out_of_memory();
        if (status == 0)
            jm_text_add(&series->files[i].rows, i == POWER ? "channel,start,end,watts,uncertainty\n"
                                                           : "channel,seconds,kind,value\n");
        free(path);
    }
    return status;
}

int jm_series_close(struct jm_series *series)
{
    int status = 0;
    for (int i = JM_SERIES_FILES; i-- > 0;) {
        int closed = jm_row_file_close(&series->files[i]);
        status = closed != 0 ? closed : status;
    }
    return status;
}
