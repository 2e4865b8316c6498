#ifndef JM_REPORT_WAVEFORM_H
#define JM_REPORT_WAVEFORM_H

#include "result/result.h"

/* As CSV: seconds since the call began (of each bin's middle), watts and uncertainty. */
int jm_waveform_save(const struct jm_waveform *waveform, const char *path);

/* A sentence on how well it is known. */
void jm_waveform_describe(const struct jm_waveform *waveform, const char *name,
                          struct jm_text *out);
void jm_waveform_plot(const struct jm_waveform *waveform, struct jm_text *out);

#endif
