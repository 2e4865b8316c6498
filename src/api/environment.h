/* The variables that steer a program's own report. They are read once, at first use. */
#ifndef JM_API_ENVIRONMENT_H
#define JM_API_ENVIRONMENT_H

#include "result/result.h"

/* The strings are owned, and NULL where the variable is unset or empty. */
struct jm_environment {
    char *output, *series; /* absolute, since the program may change directory */
    char *collector;
    char *columns;
    struct jm_labels labels;
    bool synchronise, follows_openmp, traces_kernels;
    double every;      /* seconds between interim reports, or 0 */
    size_t most_calls; /* to record, or 0 */
};

/* Notes the directory in which the program starts, for the paths that it was started with. */
void jm_environment_note_load(void);

/* A variable that is wrong is left out, and the others are still read. */
int jm_environment_read(struct jm_environment *environment);
/* JOULEMARK_TRACE, or else what a report of this name needs. `path` may be NULL. */
int jm_environment_calls(const char *path, size_t *most);

#endif
