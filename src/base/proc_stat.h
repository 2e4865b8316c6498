/* The fields in the text of /proc/PID/stat. */
#ifndef JM__PROC_STAT_H
#define JM__PROC_STAT_H

#include <stdint.h>

/* Their numbers in proc(5). */
enum jm_stat_field {
    JM_STAT_STATE = 3,
    JM_STAT_PARENT = 4,
    JM_STAT_USER = 14, /* these four are CPU times, in clock ticks */
    JM_STAT_SYSTEM = 15,
    JM_STAT_CHILDREN_USER = 16,
    JM_STAT_CHILDREN_SYSTEM = 17,
    JM_STAT_THREADS = 20,
    JM_STAT_STARTED_AT = 22, /* in clock ticks since the machine started */
    JM_STAT_BLOCKED = 32     /* a bit for each of the signals 1 to 31 */
};

/* Where the field begins, or NULL if the text ends before it. */
const char *jm_stat_field(const char *text, enum jm_stat_field field);

/* 0 if it is not there. */
uint64_t jm_stat_number(const char *text, enum jm_stat_field field);

#endif
