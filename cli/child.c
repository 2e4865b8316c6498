#include "child.h"

#include "base/array.h"
#include "base/number.h"
#include "cli.h"

#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const int relayed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

static _Noreturn void become(char *const *argv, int channel, pid_t parent)
{
    char go;
    /* Even if we are killed outright, the child is not left behind. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent && read(channel, &go, 1) == 1) {
        execvp(argv[0], argv);
        send(channel, &errno, sizeof errno, MSG_NOSIGNAL);
    }
    _exit(CLI_RUN_FAILED);
}

int cli_child_prepare(struct cli_child *child, char *const *argv)
{
    int ends[2];
    sigset_t inherited_mask;
    struct sigaction inherited_action;
    pid_t parent = getpid();
    *child = (struct cli_child){.argv = argv};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return jm_fail_errno("cannot start %s", argv[0]);
    sigemptyset(&child->watched);
    sigaddset(&child->watched, SIGCHLD);
    for (size_t i = 0; i < JM_COUNT_OF(relayed); i++)
        sigaddset(&child->watched, relayed[i]);
    sigprocmask(SIG_BLOCK, &child->watched, &inherited_mask);
    /* With SIGCHLD ignored, the child's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited_action);
    if ((child->pid = fork()) == 0) {
        close(ends[0]);
        sigaction(SIGCHLD, &inherited_action, NULL);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        become(argv, ends[1], parent);
    }
    int status = child->pid < 0 ? jm_fail_errno("cannot start %s", argv[0]) : 0;
    close(ends[1]);
    child->channel = ends[0];
    return status;
}

void cli_child_abandon(struct cli_child *child)
{
    close(child->channel);
    waitpid(child->pid, NULL, 0);
}

int cli_child_start(struct cli_child *child)
{
    int error = 0;
    if (send(child->channel, "", 1, MSG_NOSIGNAL) != 1 ||
        recv(child->channel, &error, sizeof error, MSG_WAITALL) != sizeof error) {
        close(child->channel);
        return 0;
    }
    cli_child_abandon(child);
    child->status = error == ENOENT ? CLI_NOT_FOUND : CLI_CANNOT_EXECUTE;
    return jm_fail(error, "cannot run %s: %s", child->argv[0],
                   error == ENOENT && !strchr(child->argv[0], '/') ? "command not found"
                                                                   : strerror(error));
}

int cli_shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

double cli_timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

bool cli_child_wait(struct cli_child *child, double deadline)
{
    int status = 0;
    while (wait4(child->pid, &status, WNOHANG, &child->usage) == 0) {
        double left = deadline - jm_now();
        if (left <= 0)
            return false;
        siginfo_t info;
        struct timespec timeout = jm_timespec(jm_min(left, 3600));
        int signal = sigtimedwait(&child->watched, &info, &timeout);
        /* The terminal sends Ctrl-C to the child itself, which must not get it twice. */
        bool from_terminal =
            signal > 0 && info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
        if (signal > 0 && signal != SIGCHLD && !from_terminal && info.si_pid != child->pid)
            kill(child->pid, signal);
    }
    child->status = cli_shell_status(status);
    return true;
}
