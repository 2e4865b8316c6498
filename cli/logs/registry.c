#include "cli/logs/registry.h"

#include <fnmatch.h>
#include <string.h>

/* Each is a file in formats/. Where two match the same line, the earlier one wins. */
#define FORMATS(X)                                                                                 \
    X(jm_smi_table_format)                                                                         \
    X(jm_dmon_format)                                                                              \
    X(jm_turbostat_format)                                                                         \
    X(jm_pmt_format)                                                                               \
    X(jm_perf_stat_format)                                                                         \
    X(jm_pcm_power_format)                                                                         \
    X(jm_power_gadget_format)                                                                      \
    X(jm_energibridge_format)                                                                      \
    X(jm_watch_format)                                                                             \
    X(jm_dcgmi_format)                                                                             \
    X(jm_dcgm_csv_format)                                                                          \
    X(jm_amd_smi_format)                                                                           \
    X(jm_rocm_smi_format)                                                                          \
    X(jm_rocm_smi_energy_format)                                                                   \
    X(jm_tegrastats_format)                                                                        \
    X(jm_ptdaemon_format)                                                                          \
    X(jm_powerstat_format)                                                                         \
    X(jm_codecarbon_format)                                                                        \
    X(jm_high_resolution_power_format)

#define DECLARE(name) extern const struct jm_log_format name;
FORMATS(DECLARE)

#define ADDRESS(name) &(name),
static const struct jm_log_format *const formats[] = {FORMATS(ADDRESS)};

const struct jm_log_format *jm_log_format_of(const char *start)
{
    /* turbostat may first describe every CPU. */
    enum { MOST_LINES = 2000, MOST_ROWS = 200, MOST_OF_A_LINE = 1024 };
    static const struct jm_log_format table = {0};
    for (int count = 0, rows = 0; *start && count < MOST_LINES && rows < MOST_ROWS; count++) {
        char line[MOST_OF_A_LINE];
        size_t length = strcspn(start, "\r\n");
        jm_format_into(line, sizeof line, "%.*s",
                       (int)(length < sizeof line ? length : sizeof line), start);
        for (size_t i = 0; i < JM_COUNT_OF(formats); i++) {
            if (fnmatch(formats[i]->signature, line, FNM_CASEFOLD | FNM_EXTMATCH) == 0)
                return formats[i];
        }
        rows += *start >= '0' && *start <= '9';
        start += length + strspn(start + length, "\r\n");
    }
    return &table;
}
