/*
 * Which of a log's channels measures each of a trace's devices. CUDA numbers only the cards that a
 * process may see, and in its own order, so a device's number alone does not say.
 */
#ifndef JM_CLI_TRACES_CARDS_H
#define JM_CLI_TRACES_CARDS_H

#include "cli/traces/alignment.h"

enum { JM_NO_CHANNEL = -1 };

/*
 * Sets `channels`, for each of the trace's devices, to a place in the log or to JM_NO_CHANNEL.
 * `choice` is the argument of --trace-gpus, or NULL. What is ambiguous without it is refused. The
 * result is told what was found.
 */
int jm_trace_match_cards(const struct jm_aligned_trace *aligned, const struct jm_log *log,
                         const char *choice, int *channels, struct jm_result *result);

/* "device 0", or "device 4711:0" if the trace has several processes. */
void jm_trace_device_label(const struct jm_trace *trace, size_t device, char *label, size_t size);

#endif
