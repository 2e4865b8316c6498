/* Writing a process's reports: on request, on the way, and at the end. */
#ifndef JM_API_OUTPUTS_H
#define JM_API_OUTPUTS_H

#include "api/process.h"

/* Whether a report could be written to this path, once %p and %r are expanded. */
int jm_outputs_check(const char *pattern);

/* Adds the labels that this process's environment has. */
int jm_outputs_label(struct jm_result *result);

/*
 * Writes a result with the chosen columns and labels. A job keeps the labels of its ranks. %p and
 * %r in the path are not expanded.
 */
int jm_outputs_write(struct jm_result *result, const char *path);

/* For an exit that has interrupted the library. Safe in a signal handler. */
void jm_outputs_tell_of_loss(void);

/* These need the process's lock. */
int jm_outputs_start_interim(void);
int jm_outputs_write_final(bool exiting);

/* A segment cannot show merged profiles, so at its very end such a process sends a whole result. */
int jm_outputs_hand_over_laps(void);

#endif
