#include "cli/run/collector.h"

#include "base/number.h"
#include "format/wire.h"
#include "result/merge.h"

#include <fcntl.h>
#include <ftw.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void cli_collector_open(struct cli_collector *collector)
{
    const char *places[] = {getenv("TMPDIR"), "/tmp", "/dev/shm"};
    *collector = (struct cli_collector){0};
    for (size_t i = 0; i < JM_COUNT_OF(places) && !collector->directory; i++) {
        char *path =
            places[i] && *places[i] == '/' ? jm_format("%s/joulemark-XXXXXX", places[i]) : NULL;
        if (path && mkdtemp(path))
            collector->directory = path;
        else
            free(path);
    }
    if (!collector->directory)
        collector->failure = strdup("no temporary directory could be made");
}

static int read_profile(struct cli_collector *collector, const char *path)
{
    struct jm_text bytes = {0};
    struct jm_result profile;
    char buffer[16384];
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return jm_fail_errno("cannot read %s", path);
    for (ssize_t length; (length = read(fd, buffer, sizeof buffer)) > 0;)
        jm_text_write(&bytes, buffer, (size_t)length);
    close(fd);

    const char *next = jm_text_string(&bytes);
    jm_result_init(&profile, JM_RESULT_PROFILE);
    int status =
        bytes.failed ? jm_out_of_memory() : jm_wire_read(&profile, &next, next + bytes.length);
    if (status != 0 || (status = JM_APPEND(collector->processes, profile)) != 0)
        jm_result_free(&profile);
    jm_text_free(&bytes);
    return status;
}

void cli_collector_read(struct cli_collector *collector)
{
    jm_strings paths = {0};
    if (!collector->directory)
        return;
    jm_processes_free(&collector->processes);
    int status = jm_sysfs_list(collector->directory, JM_COLLECT_PREFIX, &paths);
    jm_result_set(&collector->failure, status != 0 ? "their directory cannot be read" : NULL);
    for (size_t i = 0; i < paths.count; i++) {
        if (read_profile(collector, paths.at[i]) != 0)
            jm_result_set(&collector->failure, jm_last_error());
    }
    jm_processes_sort(&collector->processes);
    jm_strings_free(&paths);
}

int cli_collector_merge(const struct cli_collector *collector, double deducted_wait,
                        struct jm_result *result)
{
    int status = jm_processes_merge(&collector->processes, deducted_wait, result);
    if (status == 0 && collector->failure)
        status =
            jm_result_warn(result, "the regions of an instrumented program may be missing: %s.",
                           collector->failure);
    return status;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void cli_collector_close(struct cli_collector *collector)
{
    if (collector->directory)
        nftw(collector->directory, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
    jm_processes_free(&collector->processes);
    free(collector->directory);
    free(collector->failure);
}
