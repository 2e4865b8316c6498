#include "telemetry/file_probe.h"

#include "base/number.h"

#include <string.h>

int jm_probe_add_file(struct jm_probe *probe, const char *format, ...)
{
    struct jm_text path = {0};
    char text[8];
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&path, format, args);
    va_end(args);
    if (path.failed || jm_sysfs_text(path.bytes, NULL, text, sizeof text) == 0)
        return jm_strings_add(&probe->paths, jm_text_take(&path));
    jm_text_free(&path);
    return 0;
}

static struct jm_sums read_sum(const struct jm_probe *probe, const struct jm_counters *counters)
{
    (void)counters;
    double sum = 0, value;
    for (size_t i = 0; i < probe->paths.count; i++) {
        char text[32];
        bool read = jm_sysfs_text(probe->paths.at[i], NULL, text, sizeof text) == 0 &&
                    jm_parse_double(text, &value);
        sum += read ? value : NAN;
    }
    return (struct jm_sums){sum, 0};
}

int jm_counters_add_files(struct jm_counters *counters, struct jm_label label,
                          struct jm_probe probe, bool averages, const char *provider)
{
    if (probe.paths.count == 0) {
        char reason[128];
        jm_format_into(reason, sizeof reason, "the kernel shows no %s", provider);
        return jm_counters_refuse(counters, label, JM_COUNTER_UNAVAILABLE, reason);
    }
    probe.read = probe.read ? probe.read : read_sum;
    probe.scale /= averages ? (double)probe.paths.count : 1;
    return jm_counters_add_probe(counters, label, probe);
}
