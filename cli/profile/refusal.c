#include "cli/profile/refusal.h"

#include "base/sysfs.h"

#include <string.h>
#include <sys/prctl.h>

struct cli_refusal cli_refusal_examine(int error, bool is_attaching)
{
    uint64_t level;
    bool is_known = jm_sysfs_u64("/proc/sys/kernel", "perf_event_paranoid", &level) == 0;
    return (struct cli_refusal){error, is_known ? (int)level : 2, prctl(PR_GET_SECCOMP) > 0,
                                is_attaching};
}

char *cli_refusal_explain(struct cli_refusal refusal)
{
    int error = refusal.error;
    bool is_denied = error == EACCES || error == EPERM;
    if (refusal.has_seccomp && (error == EPERM || error == ENOSYS))
        return jm_format("a seccomp filter refuses perf_event_open, as Docker's does by default. "
                         "Start the container with `--cap-add PERFMON`.");
    if (is_denied && refusal.paranoid > 2)
        return jm_format("kernel.perf_event_paranoid is %d, which keeps ordinary users from "
                         "sampling their own programs. Run `sudo sysctl "
                         "kernel.perf_event_paranoid=2`.",
                         refusal.paranoid);
    if (is_denied && refusal.is_attaching)
        return jm_format("this user may not inspect that process. Run joulemark as the user who "
                         "owns it, or as root.");
    if (is_denied)
        return jm_format("a security policy, such as SELinux, refuses perf_event_open. Ask the "
                         "administrator to allow it, or run joulemark as root.");
    if (error == ENOBUFS)
        return jm_format("no more memory may be locked for perf's buffers. End this user's other "
                         "profilers, or raise `ulimit -l`.");
    if (error == EMFILE || error == ENFILE)
        return jm_format("sampling needs a file descriptor for each thread on each CPU, and there "
                         "are too few. Raise `ulimit -Hn`.");
    return jm_format("perf_event_open failed: %s. Sampling needs Linux 4.4 or later, built with "
                     "CONFIG_PERF_EVENTS; sandboxes such as gVisor lack it.",
                     strerror(error));
}
