#include "cli/common/child.h"

#include "base/array.h"
#include "base/number.h"
#include "cli/common/cli.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

static const int relayed[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM, SIGXCPU};

static int fail_to_run(const char *program, int error)
{
    return jm_fail(error, "cannot run %s: %s", program,
                   error == ENOENT && !strchr(program, '/') ? "command not found"
                                                            : strerror(error));
}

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

void cli_child_watch_signals(struct cli_child *child)
{
    sigemptyset(&child->watched);
    sigaddset(&child->watched, SIGCHLD);
    for (size_t i = 0; i < JM_COUNT_OF(relayed); i++)
        sigaddset(&child->watched, relayed[i]);
    sigprocmask(SIG_BLOCK, &child->watched, &child->inherited_mask);
    /* With SIGCHLD ignored, the child's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->inherited_action);
}

int cli_child_spawn(struct cli_child *child, char *const *argv, bool shows_output)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &child->inherited_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = 0;
    for (int fd = 0; fd < (shows_output ? 1 : 3) && error == 0; fd++)
        error = posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    if (error == 0)
        error = posix_spawnp(&child->pid, argv[0], &actions, &attributes, argv, environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return error == 0 ? 0 : fail_to_run(argv[0], error);
}

/* Returns the signal that came before the deadline, or 0. */
static int await_signal(struct cli_child *child, double deadline, siginfo_t *info)
{
    struct timespec timeout = jm_timespec(jm_clamp(deadline - jm_now(), 0, 3600));
    int signal = sigtimedwait(&child->watched, info, &timeout);
    if (signal == SIGHUP || signal == SIGINT || signal == SIGQUIT || signal == SIGTERM)
        child->interrupted_by = signal;
    return signal > 0 ? signal : 0;
}

void cli_child_rest(struct cli_child *child, double seconds)
{
    siginfo_t info;
    for (double deadline = jm_now() + seconds; !child->interrupted_by && jm_now() < deadline;)
        await_signal(child, deadline, &info);
}

int cli_child_prepare(struct cli_child *child, char *const *argv)
{
    int ends[2];
    pid_t parent = getpid();
    *child = (struct cli_child){.argv = argv};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return jm_fail_errno("cannot start %s", argv[0]);
    cli_child_watch_signals(child);
    if ((child->pid = fork()) == 0) {
        close(ends[0]);
        sigaction(SIGCHLD, &child->inherited_action, NULL);
        sigprocmask(SIG_SETMASK, &child->inherited_mask, NULL);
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
    return fail_to_run(child->argv[0], error);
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
    siginfo_t info;
    while (wait4(child->pid, &status, WNOHANG, &child->usage) == 0) {
        if (jm_now() >= deadline)
            return false;
        int signal = await_signal(child, deadline, &info);
        /* The terminal sends Ctrl-C to the child itself, which must not get it twice. */
        bool from_terminal =
            signal > 0 && info.si_code == SI_KERNEL && (signal == SIGINT || signal == SIGQUIT);
        if (signal > 0 && signal != SIGCHLD && !from_terminal && info.si_pid != child->pid)
            kill(child->pid, signal);
    }
    /* Ctrl-C may have ended the child before we saw it. */
    while (await_signal(child, -INFINITY, &info) != 0)
        continue;
    child->status = cli_shell_status(status);
    return true;
}
