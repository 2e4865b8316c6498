/* The machine's channels, being sampled, on one clock. */
#ifndef JM_SESSION_SESSION_H
#define JM_SESSION_SESSION_H

#include "result/result.h"
#include "sources/discovery.h"
#include "sources/selection.h"
#include "telemetry/counters.h"

#include <stdatomic.h>

struct jm_session {
    const struct jm_time_source *clock;
    struct jm_machine machine;
    struct jm_sampler *sampler; /* NULL if nothing can be read */
    char *failure;              /* why discovery failed, or NULL */
    unsigned generation;        /* of the process that opened it */
    _Atomic double paused_at;   /* readings cover the time up to here; infinite unless paused */
};

/* Finds the channels. After a failure the session still gives time, and must still be closed. */
int jm_session_open(struct jm_session *session, const struct jm_machine_options *options,
                    const struct jm_time_source *clock);
void jm_session_close(struct jm_session *session);

/* Starts or resumes the sampler's threads. */
int jm_session_start(struct jm_session *session);

/* Stops the threads. With `catch_up`, that waits until the sensors have shown the present. */
void jm_session_pause(struct jm_session *session, bool catch_up);

static inline bool jm_session_is_paused(const struct jm_session *session)
{
    return isfinite(session->paused_at);
}

/* Reads the counters that are fast enough to mark this instant. */
void jm_session_poll_fast(struct jm_session *session, jm_channel_set channels);

/* Whether any of these channels may hold a GPU. */
bool jm_session_has_gpu(const struct jm_session *session, jm_channel_set channels);

/* Waits for the CUDA work on these channels. False if some may be left. */
bool jm_session_synchronise(const struct jm_session *session, jm_channel_set channels);

/* The channels that are sampled. None in a forked child. */
jm_channel_set jm_session_channels(const struct jm_session *session);

/* Those that a report waits for: all but the slow ones beside the total. */
jm_channel_set jm_session_awaited(const struct jm_session *session);

/* The channels in a sum such as "cpu+gpu:1", readable or not. -ENODEV if none can be read. */
int jm_session_resolve(const struct jm_session *session, const char *sum, jm_channel_set *set);

/* Charges the calling thread's regions for these channels only, and for what lies inside them. */
int jm_thread_choose_channels(const struct jm_session *session, const char *sum);

/* Fills in the request's machine, sampler and clock. */
int jm_session_open_counters(struct jm_session *session, struct jm_counters_request request,
                             struct jm_counters **counters);

/* Adds the machine's details and its selected channels, without their energy. */
int jm_session_describe(const struct jm_session *session, struct jm_result *result);

/* The same, for only these of the channels. */
int jm_session_describe_some(const struct jm_session *session, jm_channel_set channels,
                             struct jm_result *result);

/* Gives the result's GPUs the names that CUDA has for them in this process. */
int jm_session_name_for_cuda(const struct jm_session *session, struct jm_result *result);

/* Adds only these channels, and no details. */
int jm_session_describe_channels(const struct jm_session *session, jm_channel_set channels,
                                 struct jm_result *result);

#endif
