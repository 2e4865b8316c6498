#include "base/perf.h"

#include "base/number.h"
#include "base/sysfs.h"
#include "base/text.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_CPUS = 1 << 16 };

/* Reads "7" or "0-7" and a comma after it. Returns what follows, or NULL. */
static const char *scan_range(const char *text, uint64_t limit, uint64_t *first, uint64_t *last)
{
    if (!(text = jm_scan_u64(text, first)))
        return NULL;
    *last = *first;
    if (*text == '-' && !(text = jm_scan_u64(text + 1, last)))
        return NULL;
    return *first > *last || *last >= limit || (*text && *text != ',') ? NULL
                                                                       : text + (*text == ',');
}

int jm_cpus_parse(const char *list, jm_cpus *cpus)
{
    for (uint64_t first, last; *list;) {
        const char *rest = scan_range(list, MOST_CPUS, &first, &last);
        if (!rest)
            return jm_fail(EINVAL, "\"%s\" is not a list of CPUs", list);
        for (list = rest; first <= last; first++) {
            if (JM_APPEND(*cpus, (int)first) != 0)
                return -ENOMEM;
        }
    }
    return 0;
}

/* A format is like "config:0-7,21". The value's low bits fill its first range. */
static int place_term(const char *unit, const char *term, uint64_t value,
                      struct jm_perf_event *event)
{
    char name[80], format[80];
    jm_format_into(name, sizeof name, "format/%s", term);
    if (jm_sysfs_text(unit, name, format, sizeof format) != 0)
        return jm_fail(ENOENT, "%s has no term \"%s\"", unit, term);
    size_t word = jm_starts_with(format, "config1:")   ? 1
                  : jm_starts_with(format, "config2:") ? 2
                                                       : 0;
    const char *ranges =
        word > 0 || jm_starts_with(format, "config:") ? strchr(format, ':') + 1 : NULL;
    for (uint64_t bit, last; ranges && *ranges && (ranges = scan_range(ranges, 64, &bit, &last));) {
        for (; bit <= last; bit++, value >>= 1)
            event->config[word] |= (value & 1) << bit;
    }
    if (!ranges)
        return jm_fail(EINVAL, "cannot understand %s/%s: %s", unit, name, format);
    return value == 0 ? 0
                      : jm_fail(ERANGE, "the value of \"%s\" does not fit into %s", term, format);
}

static bool parse_value(const char *text, uint64_t *value)
{
    if (!jm_starts_with(text, "0x"))
        return jm_parse_u64(text, value);
    size_t digits = strspn(text + 2, "0123456789abcdefABCDEF");
    *value = strtoull(text, NULL, 16);
    return digits > 0 && digits <= 16 && !text[2 + digits];
}

int jm_perf_encode(const char *unit, const char *terms, struct jm_perf_event *event)
{
    char copy[256];
    uint64_t type;
    if (jm_sysfs_u64(unit, "type", &type) != 0 || type > UINT32_MAX)
        return jm_fail(ENOENT, "there is no %s", unit);
    *event = (struct jm_perf_event){.type = (uint32_t)type, .scale = 1};
    jm_format_into(copy, sizeof copy, "%s", terms);
    int status = 0;
    for (char *rest = copy, *text; status == 0 && (text = strsep(&rest, ","));) {
        uint64_t value = 1;
        const char *term = strsep(&text, "=");
        status = text && !parse_value(text, &value)
                     ? jm_fail(EINVAL, "cannot understand the event \"%s\" of %s", terms, unit)
                     : place_term(unit, term, value, event);
    }
    return status;
}

int jm_perf_find(const char *unit, const char *name, struct jm_perf_event *event)
{
    char file[96], text[256];
    jm_format_into(file, sizeof file, "events/%s", name);
    if (jm_sysfs_text(unit, file, text, sizeof text) != 0)
        return jm_fail(ENOENT, "%s has no event %s", unit, name);
    int status = jm_perf_encode(unit, text, event);
    jm_format_into(file, sizeof file, "events/%s.scale", name);
    if (status == 0 && jm_sysfs_text(unit, file, text, sizeof text) == 0 &&
        (!jm_parse_double(text, &event->scale) || event->scale <= 0))
        return jm_fail(EINVAL, "cannot understand %s/%s: %s", unit, file, text);
    return status;
}

static int open_event(const struct jm_perf_event *event, int cpu, int leader, uint64_t format)
{
    /* The power and uncore units refuse every exclude bit. */
    struct perf_event_attr attributes = {.type = event->type,
                                         .size = sizeof attributes,
                                         .read_format = format,
                                         .config = event->config[0],
                                         .config1 = event->config[1],
                                         .config2 = event->config[2]};
    long fd = syscall(SYS_perf_event_open, &attributes, -1, cpu, leader, PERF_FLAG_FD_CLOEXEC);
    return fd < 0 ? -errno : (int)fd;
}

int jm_perf_open(const struct jm_perf_event *event, int cpu)
{
    return open_event(event, cpu, -1, 0);
}

int jm_perf_open_in_group(const struct jm_perf_event *event, int cpu, int leader)
{
    return open_event(event, cpu, leader,
                      PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED |
                          PERF_FORMAT_TOTAL_TIME_RUNNING);
}

bool jm_perf_read_group(int leader, struct jm_perf_reading *reading)
{
    ssize_t length = read(leader, reading, sizeof *reading);
    return length > 0 && reading->count <= JM_PERF_GROUP_MOST &&
           (size_t)length ==
               offsetof(struct jm_perf_reading, values) + reading->count * sizeof *reading->values;
}

int jm_perf_read(int fd, uint64_t *count)
{
    ssize_t length = read(fd, count, sizeof *count);
    if (length == sizeof *count)
        return 0;
    return length < 0 ? jm_fail_errno("cannot read a perf event")
                      : jm_fail(EIO, "a perf event gave no count");
}
