/* The CSV of joulemark watch. */
#include "cli/logs/format.h"

/* Its headings are our channels' names, and a unit. */
static const struct jm_column_rule columns[] = {{"* W", "", JM_USUAL_POWER, 1}, {0}};

const struct jm_log_format jm_watch_format = {
    "joulemark watch",
    "?(\")time?(\")[,;\t]?(\")@(+([a-z]):+([0-9])|node|platform|battery|estimate|hwmon:*) W*",
    .columns = columns, .values = JM_SINCE_THE_LAST_ROW};
