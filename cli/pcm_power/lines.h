/* The lines of Intel's pcm-power. Scripts parse them, so labels and spacing are kept exactly. */
#ifndef JM_CLI_PCM_POWER_LINES_H
#define JM_CLI_PCM_POWER_LINES_H

#include "base/text.h"
#include "result/counter.h"

enum { CLI_PCM_LAST_MEMORY_PROFILE = 4, CLI_PCM_LAST_PCU_PROFILE = 8 };

struct cli_pcm_view {
    const char *generation;
    int memory_profile, pcu_profile; /* -1 for none */
};

/* Lists the counters that the lines need. Returns the bits of their ranks. */
unsigned cli_pcm_list_counters(const struct cli_pcm_view *view, struct jm_text *list);

void cli_pcm_write(const struct cli_pcm_view *view, const jm_result_counters *counters,
                   struct jm_text *out);

#endif
