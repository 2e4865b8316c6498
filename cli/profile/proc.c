#include "cli/profile/proc.h"

#include "base/number.h"
#include "base/proc_stat.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

static int read_file(pid_t pid, const char *name, char *text, size_t size)
{
    char directory[32];
    jm_format_into(directory, sizeof directory, "/proc/%d", (int)pid);
    return jm_sysfs_text(directory, name, text, size);
}

static double seconds_in(const char *text, enum jm_stat_field field)
{
    return (double)jm_stat_number(text, field) / (double)sysconf(_SC_CLK_TCK);
}

int cli_proc_status(pid_t pid, struct cli_proc_status *status)
{
    char text[1024];
    int error = read_file(pid, "stat", text, sizeof text);
    if (error < 0)
        return error;
    const char *name = strchr(text, '('), *name_end = strrchr(text, ')');
    if (!name || !jm_stat_field(text, JM_STAT_STARTED_AT) || name_end < name)
        return -EBADMSG;
    jm_format_into(status->name, sizeof status->name, "%.*s", (int)(name_end - name - 1), name + 1);
    char state = *jm_stat_field(text, JM_STAT_STATE);
    status->parent = (pid_t)jm_stat_number(text, JM_STAT_PARENT);
    status->has_ended =
        (state == 'Z' || state == 'X') && jm_stat_number(text, JM_STAT_THREADS) <= 1;
    status->started = jm_stat_number(text, JM_STAT_STARTED_AT);
    status->user_seconds = seconds_in(text, JM_STAT_USER);
    status->system_seconds = seconds_in(text, JM_STAT_SYSTEM);
    status->children_seconds =
        seconds_in(text, JM_STAT_CHILDREN_USER) + seconds_in(text, JM_STAT_CHILDREN_SYSTEM);
    return 0;
}

int cli_proc_list(pid_t pid, cli_pids *pids)
{
    char path[32];
    int status = 0;
    jm_format_into(path, sizeof path, "/proc/%d/task", (int)pid);
    DIR *directory = opendir(pid > 0 ? path : "/proc");
    if (!directory)
        return -errno;
    for (const struct dirent *entry; status == 0 && (entry = readdir(directory));) {
        uint64_t number;
        if (jm_parse_u64(entry->d_name, &number))
            status = JM_APPEND(*pids, (pid_t)number);
    }
    closedir(directory);
    return status;
}

int cli_proc_leader(pid_t thread)
{
    char text[512];
    uint64_t leader;
    int error = read_file(thread, "status", text, sizeof text);
    if (error < 0)
        return error;
    const char *line = strstr(text, "\nTgid:");
    return line && jm_scan_u64(jm_skip_space(line + strlen("\nTgid:")), &leader) ? (int)leader
                                                                                 : -EBADMSG;
}
