/* Polls a card through NVML while kernels of known timing run, and keeps every reading. */
#ifndef CHECK_GPU_RECORDING_H
#define CHECK_GPU_RECORDING_H

#include "check.h"

#include "cli/logs/marks.h"
#include "sources/nvml_api.h"

struct card {
    const struct check_host *host;
    struct jm_nvml nvml;
    jm_nvml_device device;
    int (*samples)(jm_nvml_device device, int type, unsigned long long since, int *value_type,
                   unsigned *count, void *samples);
    char product[JM_NVML_TEXT_SIZE];
};

int card_open(struct card *card, const struct check_host *host);
void card_close(struct card *card);

#define READOUT_BIT(readout) (1U << (readout))

struct recording {
    struct card *card;
    double origin;
    struct jm_log_channel readouts[CHECK_READOUTS];
    JM_ARRAY(double) call_seconds[CHECK_READOUTS];
    struct jm_marks kernels;
    size_t stamp_changes;
    int64_t last_stamp;
    unsigned long long newest_sample;
    double buffer_read_at;
    bool failed;
};

void recording_begin(struct recording *recording, struct card *card);

/* Reads these readouts once. */
void recording_poll(struct recording *recording, unsigned readouts);

/* Polls for `seconds`, with a kernel running for all that time if `busy`. */
void recording_run(struct recording *recording, unsigned readouts, double seconds, bool busy);

/* Saves NAME-READOUT.csv and NAME-kernels.csv, as `joulemark analyze` reads them, and frees all. */
int recording_finish(struct recording *recording, const char *name);

extern const char *const readout_names[CHECK_READOUTS];

#endif
