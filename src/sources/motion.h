/* Tells a counter that keeps moving from one that is dead, or that its driver holds still. */
#ifndef JM_SOURCES_MOTION_H
#define JM_SOURCES_MOTION_H

#include <stdbool.h>

/* Takes a few milliseconds if the number in the file does move, and 0.25 s if it does not. */
bool jm_counter_keeps_moving(const char *directory, const char *name);

#endif
