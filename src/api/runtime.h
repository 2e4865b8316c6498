/* What there is one of in a process: the sensors, the global profile and the report at exit. */
#ifndef JM_API_RUNTIME_H
#define JM_API_RUNTIME_H

#include "profile/collect.h"

/* The first call reads the environment, finds the sensors and starts sampling. Never NULL. */
struct jm_session *jm_runtime_session(void);

/*
 * The given profile, or for NULL the global one, fit for use in this process. NULL without memory.
 */
struct jm_profile *jm_runtime_profile(struct jm_profile *profile);

/* Applies what the environment asks of every profile. */
int jm_runtime_configure(struct jm_profile *profile);

/* Collects a profile for a reader, with the program's name. */
int jm_runtime_collect(struct jm_profile *profile, bool last, struct jm_result *result);

/* Writes a result with the chosen columns. %p and %r in the path are not expanded. */
int jm_runtime_write(const struct jm_result *result, const char *path);

#endif
