/* The variables that steer a program's own report. They are read once, at first use. */
#ifndef JM_API_ENVIRONMENT_H
#define JM_API_ENVIRONMENT_H

#include <stdbool.h>

/* The strings are owned, and NULL where the variable is unset or empty. */
struct jm_environment {
    char *output, *series; /* absolute, since the program may change directory */
    char *collector;
    char *columns;
    bool synchronise;
};

int jm_environment_read(struct jm_environment *environment);

/* Replaces %p by the process id, %r by the rank and %% by %. For free(); NULL without memory. */
char *jm_path_expand(const char *pattern);

bool jm_path_has_process_id(const char *pattern);

#endif
