/* Starts the library at its first use, and ends it. */
#ifndef JM_API_RUNTIME_H
#define JM_API_RUNTIME_H

#include "api/process.h"

/* The first call reads the environment, finds the sensors and starts sampling. Never NULL. */
struct jm_session *jm_runtime_session(void);

/* The session for a meter of `what`, which may be NULL. Naming "estimate" is asking for it. */
struct jm_session *jm_runtime_session_for(const char *what);

/* As jm_runtime_session(), for knowing the channels: under `joulemark run` it starts no sampling.
 */
const struct jm_session *jm_runtime_sensors(void);

/*
 * The given profile, or for NULL the global one, fit for use in this process. NULL without memory.
 */
struct jm_profile *jm_runtime_profile(struct jm_profile *profile);

/* jm_profile_clear(), and starts sampling if `joulemark run` can no longer do so for it. */
int jm_runtime_reset(struct jm_profile *profile);

/* A thread has taken its lane in the global profile, perhaps after the report at exit. */
void jm_runtime_note_regions(void);

#endif
