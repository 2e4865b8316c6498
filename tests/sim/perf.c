#include "sim/perf.h"

#include "sim/files.h"
#include "sim/machine.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_FDS = 1 << 15, MOST_MEMBERS = 16, COUNTERS = 4, FIXED_COUNTER = 0xFF };

#define DEVICES "sys/bus/event_source/devices"

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
long __real_syscall(long number, ...);
ssize_t __real_read(int fd, void *bytes, size_t length);
int __real_close(int fd);

/* Kept at its leader's descriptor. */
struct group {
    bool is_uncore;
    uint32_t type;
    int cpu, programmable, fixed;
    double opened_at, rates[MOST_MEMBERS];
    size_t count;
};

static struct group *_Atomic groups[MOST_FDS];
static _Atomic bool is_event[MOST_FDS];
static int highest_fd;
static struct sim_perf_tally tally;

void sim_perf_add_file(const char *root, const char *unit, const char *name, const char *text)
{
    sim_write(sim_path(root, DEVICES "/%s/%s", unit, name), "%s\n", text);
}

static void append(const char *root, const char *name, const char *format, ...)
{
    FILE *file = fopen(sim_path(root, "%s", name), "ae");
    va_list args;
    if (!file)
        sim_die(name);
    va_start(args, format);
    vfprintf(file, format, args);
    va_end(args);
    fclose(file);
}

void sim_perf_add_unit(const char *root, const char *unit, const char *cpumask)
{
    static unsigned last_type = 20;
    sim_write(sim_path(root, DEVICES "/%s/type", unit), "%u\n", ++last_type);
    sim_write(sim_path(root, "perf/%u", last_type), "%s", unit);
    if (cpumask)
        sim_perf_add_file(root, unit, "cpumask", cpumask);
}

void sim_perf_set_rate(const char *root, const char *unit, int cpu, uint64_t config,
                       uint64_t config1, double per_second)
{
    append(root, "perf-rates", "%s %d %llu %llu %a\n", unit, cpu, (unsigned long long)config,
           (unsigned long long)config1, per_second);
}

struct sim_perf_tally sim_perf_take_tally(void)
{
    struct sim_perf_tally taken = tally;
    tally = (struct sim_perf_tally){0};
    return taken;
}

int sim_perf_open_count(void)
{
    int count = 0;
    for (int fd = 0; fd <= highest_fd; fd++)
        count += is_event[fd];
    return count;
}

/* Returns the time, or NaN without a descriptor to spare, and the machine's root. */
static double look(char root[128])
{
    struct sim_machine *machine = sim_machine_attach();
    if (!machine && errno == EMFILE)
        return NAN;
    if (!machine)
        sim_die("perf needs a simulated machine");
    double now = sim_machine_now(machine);
    memcpy(root, machine->root, sizeof machine->root);
    sim_machine_detach(machine);
    return now;
}

/* Not through sim_path(), whose buffers the test is using. */
static char *read_file(const char *root, const char *format, ...)
{
    char path[512];
    va_list args;
    int length = snprintf(path, sizeof path, "%s/", root);
    va_start(args, format);
    vsnprintf(path + length, sizeof path - (size_t)length, format, args);
    va_end(args);
    return access(path, R_OK) == 0 ? sim_read(path) : NULL;
}

/* Bits that no format names are dropped in silence, as is Ivy Bridge's `inv`, which is listed. */
static uint64_t kept_bits(const char *root, const char *unit)
{
    static const char *const terms[] = {"event", "umask", "occ_sel", "edge", "thresh"};
    uint64_t kept = 0;
    for (size_t i = 0; i < sizeof terms / sizeof *terms; i++) {
        char *format = read_file(root, DEVICES "/%s/format/%s", unit, terms[i]), *rest;
        unsigned long first = format ? strtoul(format + strlen("config:"), &rest, 10) : 0;
        unsigned long last = format && *rest == '-' ? strtoul(rest + 1, NULL, 10) : first;
        for (; format && first <= last; first++)
            kept |= (uint64_t)1 << first;
        free(format);
    }
    return kept;
}

static double find_rate(const char *root, const char *unit, int cpu, uint64_t config,
                        uint64_t config1)
{
    char *table = read_file(root, "perf-rates"), *rest = table;
    double rate = NAN;
    for (char *line; (line = strsep(&rest, "\n")) && *line;) {
        const char *name = strsep(&line, " ");
        long wanted_cpu = strtol(line, &line, 10);
        if (strncmp(unit, name, strlen(name)) == 0 &&
            (wanted_cpu == SIM_ANY_CPU || wanted_cpu == cpu) &&
            strtoull(line, &line, 10) == config && strtoull(line, &line, 10) == config1)
            rate = strtod(line, NULL);
    }
    free(table);
    tally.unknown += isnan(rate);
    return isnan(rate) ? 777777777 : rate;
}

static int join(struct group *group, const char *root, const char *unit,
                const struct perf_event_attr *event, int cpu)
{
    bool is_fixed = group->is_uncore && event->config == FIXED_COUNTER;
    bool is_limited = group->is_uncore || strcmp(unit, "cpu") == 0;
    if (group->type != event->type || group->cpu != cpu || group->count == MOST_MEMBERS ||
        (is_fixed ? group->fixed == 1 || (!strstr(unit, "imc") && !strstr(unit, "ubox"))
                  : is_limited && group->programmable == COUNTERS))
        return EINVAL;
    uint64_t config =
        group->is_uncore && !is_fixed ? event->config & kept_bits(root, unit) : event->config;
    double rate = find_rate(root, unit, cpu, config, event->config1);
    if (rate < 0)
        return ENOENT;
    group->rates[group->count++] = rate;
    ++*(is_fixed ? &group->fixed : &group->programmable);
    return 0;
}

static int refusal(const char *root, const char *unit, const struct perf_event_attr *event, int pid)
{
    const uint64_t format =
        PERF_FORMAT_GROUP | PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING;
    char *paranoid = read_file(root, "proc/sys/kernel/perf_event_paranoid");
    bool denied = paranoid && strtol(paranoid, NULL, 10) > 0;
    free(paranoid);
    if (denied || !unit)
        return denied ? EACCES : ENOENT;
    return pid != -1 || event->sample_period || event->exclude_user || event->exclude_kernel ||
                   event->exclude_hv || event->exclude_idle || event->exclude_guest ||
                   event->disabled || event->read_format != format
               ? EINVAL
               : 0;
}

static long open_event(const struct perf_event_attr *event, int pid, int cpu, int leader)
{
    char root[128];
    double now = look(root);
    if (isnan(now))
        return -1;
    char *unit = read_file(root, "perf/%u", event->type);
    struct group fresh = {unit && strncmp(unit, "uncore", 6) == 0, event->type, cpu,
                          .opened_at = now};
    int error = refusal(root, unit, event, pid);
    if (!error)
        error = leader >= 0 && !groups[leader]
                    ? EBADF
                    : join(leader >= 0 ? groups[leader] : &fresh, root, unit, event, cpu);
    free(unit);
    errno = error;
    int fd = error ? -1 : open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return -1;
    struct group *kept = leader < 0 ? malloc(sizeof fresh) : NULL;
    if (fd >= MOST_FDS || (leader < 0 && !kept))
        sim_die("too many perf events");
    groups[fd] = kept ? memcpy(kept, &fresh, sizeof fresh) : NULL;
    is_event[fd] = true;
    highest_fd = fd > highest_fd ? fd : highest_fd;
    tally.opened++;
    return fd;
}

long __wrap_syscall(long number, long a, long b, long c, long d, long e)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): that is how a system call takes a pointer */
    return number == SYS_perf_event_open ? open_event((const void *)a, (int)b, (int)c, (int)d)
                                         : __real_syscall(number, a, b, c, d, e);
}

/* Groups that do not all fit into their unit take equal turns. */
static double share_of_time(const struct group *group)
{
    int rivals = 0, programmable = 0, fixed = 0;
    for (int fd = 0; fd <= highest_fd && group->is_uncore; fd++) {
        const struct group *other = groups[fd];
        if (other && other->type == group->type && other->cpu == group->cpu) {
            rivals++;
            programmable += other->programmable;
            fixed += other->fixed;
        }
    }
    return programmable > COUNTERS || fixed > 1 ? 1.0 / rivals : 1;
}

ssize_t __wrap_read(int fd, void *bytes, size_t length)
{
    const struct group *group = fd >= 0 && fd < MOST_FDS ? groups[fd] : NULL;
    if (!group)
        return __real_read(fd, bytes, length);
    char root[128];
    double enabled = look(root) - group->opened_at, running = enabled * share_of_time(group);
    uint64_t words[3 + MOST_MEMBERS] = {group->count, (uint64_t)llround(1e9 * enabled),
                                        (uint64_t)llround(1e9 * running)};
    size_t size = (3 + group->count) * sizeof *words;
    for (size_t i = 0; i < group->count; i++)
        words[3 + i] = (uint64_t)llround(group->rates[i] * running);
    errno = ENOSPC;
    return length < size ? -1 : (memcpy(bytes, words, size), (ssize_t)size);
}

int __wrap_close(int fd)
{
    if (fd >= 0 && fd < MOST_FDS && is_event[fd]) {
        free(groups[fd]);
        groups[fd] = NULL;
        is_event[fd] = false;
    }
    return __real_close(fd);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
