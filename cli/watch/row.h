/* One interval of live monitoring. */
#ifndef JM_CLI_WATCH_ROW_H
#define JM_CLI_WATCH_ROW_H

#include "result/result.h"

struct jm_row_cell {
    struct jm_quantity watts; /* the uncertainty is NaN for power readings */
    double joules;            /* since the start; it never falls */
    char reason[256];         /* why the watts are missing */
};

struct jm_row {
    const struct jm_result *about; /* the channels, and this interval's counters */
    double time;                   /* of its end, since the start, suspends included */
    double unix_time;
    struct jm_quantity total;
    const struct jm_row_cell *cells; /* one for each channel */
};

struct jm_row_style {
    bool is_first, is_last; /* at the end, a file that is replaced gets its last row once more */
    bool unix_time;
    bool follows_another; /* in a stream, which describes its metrics only once */
};

#endif
