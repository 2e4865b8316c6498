/* Exported for the MPI library and the bindings of this same release, and for nobody else. */
#ifndef JM_API_PRIVATE_H
#define JM_API_PRIVATE_H

#include "job/transport.h"
#include "joulemark.h"
#include "stats/gate.h"

/* Sets jm_last_error(), and returns -code. */
JM_API int jm_private_fail(int code, const char *message);

/* Every rank calls these, and gets the same status. */
JM_API int jm_private_job_report(const struct jm_transport *transport, jm_profile *profile,
                                 const char *path);
JM_API int jm_private_job_meter(const struct jm_transport *transport, jm_meter *meter,
                                jm_job_stats *all);

/* Fails unless the regions of this process get an estimate. */
JM_API int jm_private_check_estimate(void);

/* Does what exit would, in a worker process that will not call it. It counts as a forked child. */
JM_API void jm_private_end_worker(void);

/*
 * Pauses a span of the global profile, or lets it go on. Meanwhile it gets no time and no energy,
 * but it stays one call. This is for generators.
 */
JM_API int jm_private_span_pause(jm_span span, int pauses);

/* Writes a figure as the tables show it. */
JM_API void jm_private_figure(char *text, size_t size, double value, double uncertainty,
                              const char *unit);

/* Says which task starts the meter's next cycles. With 0, as at first, that is the thread. */
JM_API void jm_private_meter_set_task(jm_meter *meter, uintptr_t task);

/* jm_gate_judge() for one of several questions, which share the risk, and jm_student_95(). */
JM_API int jm_private_gate_judge(const struct jm_gate_question *question, size_t questions,
                                 struct jm_gate_answer *answer);
JM_API double jm_private_student_95(double freedom);

#endif
