#include "cli/profile/proc.h"

#include "base/number.h"

#include <dirent.h>
#include <string.h>
#include <unistd.h>

/* The fields of /proc/PID/stat, as proc(5) numbers them. */
enum { STATE = 3, PARENT, USER = 14, SYSTEM, CHILD_USER, CHILD_SYSTEM, THREADS = 20, STARTED = 22 };

static int read_file(pid_t pid, const char *name, char *text, size_t size)
{
    char directory[32];
    jm_format_into(directory, sizeof directory, "/proc/%d", (int)pid);
    return jm_sysfs_text(directory, name, text, size);
}

int cli_proc_status(pid_t pid, struct cli_proc_status *status)
{
    char text[1024];
    uint64_t fields[STARTED + 1] = {0};
    int error = read_file(pid, "stat", text, sizeof text);
    if (error < 0)
        return error;
    /* The name may hold brackets and spaces itself. */
    const char *name = strchr(text, '('), *rest = strrchr(text, ')');
    if (!name || !rest || rest < name || !rest[1])
        return -EBADMSG;
    jm_format_into(status->name, sizeof status->name, "%.*s", (int)(rest - name - 1), name + 1);
    char state = rest[2];
    for (int field = STATE; field <= STARTED && (rest = strchr(rest + 1, ' ')); field++)
        jm_scan_u64(rest + 1, &fields[field]);
    double tick = 1 / (double)sysconf(_SC_CLK_TCK);
    status->parent = (pid_t)fields[PARENT];
    status->has_ended = (state == 'Z' || state == 'X') && fields[THREADS] <= 1;
    status->started = fields[STARTED];
    status->user_seconds = tick * (double)fields[USER];
    status->system_seconds = tick * (double)fields[SYSTEM];
    status->children_seconds = tick * (double)(fields[CHILD_USER] + fields[CHILD_SYSTEM]);
    return rest ? 0 : -EBADMSG;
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
