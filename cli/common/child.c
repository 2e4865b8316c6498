#include "cli/common/child.h"

#include "base/array.h"
#include "base/number.h"
#include "cli/common/status.h"
#include "clock/clock.h"

#include <fcntl.h>
#include <spawn.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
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

static _Noreturn void become(const struct cli_child *child, int socket, pid_t parent)
{
    char go;
    /* Even if we are killed outright, the child is not left behind. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() == parent && read(socket, &go, 1) == 1) {
        execvpe(child->argv[0], child->argv, cli_environment_variables(&child->environment));
        send(socket, &errno, sizeof errno, MSG_NOSIGNAL);
    }
    _exit(CLI_RUN_FAILED);
}

static void hold_signals(struct cli_child *child)
{
    sigemptyset(&child->awaited);
    sigaddset(&child->awaited, SIGCHLD);
    for (size_t i = 0; i < JM_COUNT_OF(relayed); i++)
        sigaddset(&child->awaited, relayed[i]);
    sigprocmask(SIG_BLOCK, &child->awaited, &child->inherited_mask);
    /* With SIGCHLD ignored, the child's status would be thrown away. */
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &child->inherited_action);
}

int cli_child_spawn(struct cli_child *child, char *const *argv, struct cli_spawning how)
{
    posix_spawn_file_actions_t actions;
    posix_spawnattr_t attributes;
    posix_spawn_file_actions_init(&actions);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &child->inherited_mask);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
    int error = posix_spawn_file_actions_addopen(&actions, STDIN_FILENO,
                                                 how.input ? how.input : "/dev/null", O_RDONLY, 0);
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO && !how.shows_output && error == 0; fd++)
        error = fd == STDOUT_FILENO && how.output
                    ? posix_spawn_file_actions_adddup2(&actions, *how.output, fd)
                    : posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0);
    if (error == 0)
        error = posix_spawnp(
            &child->pid, argv[0], &actions, &attributes, argv,
            cli_environment_variables(how.environment ? how.environment : &child->environment));
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    child->state = error == 0 ? CLI_CHILD_RUNNING : CLI_CHILD_NONE;
    return error == 0 ? 0 : fail_to_run(argv[0], error);
}

/* Returns the signal that came before the deadline, or 0. */
static int await_signal(struct cli_child *child, double deadline, siginfo_t *info)
{
    struct timespec timeout = jm_timespec(jm_clamp(deadline - jm_now(), 0, 3600));
    int signal = sigtimedwait(&child->awaited, info, &timeout);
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

static int fork_waiting(struct cli_child *child)
{
    int ends[2];
    pid_t parent = getpid();
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return jm_fail_errno("cannot start %s", child->argv[0]);
    if ((child->pid = fork()) == 0) {
        close(ends[0]);
        sigaction(SIGCHLD, &child->inherited_action, NULL);
        sigprocmask(SIG_SETMASK, &child->inherited_mask, NULL);
        become(child, ends[1], parent);
    }
    int status = child->pid < 0 ? jm_fail_errno("cannot start %s", child->argv[0]) : 0;
    close(ends[1]);
    if (status != 0) {
        close(ends[0]);
        return status;
    }
    child->socket = ends[0];
    child->state = CLI_CHILD_WAITING;
    return 0;
}

int cli_child_open(struct cli_child *child, const struct cli_options *options, char *const *argv)
{
    int status = cli_environment_pass_channels(&child->environment, options);
    child->argv = argv;
    hold_signals(child);
    return status == 0 && argv && argv[0] ? fork_waiting(child) : status;
}

/* A waiting child exits when its socket closes. */
static void abandon(struct cli_child *child)
{
    close(child->socket);
    waitpid(child->pid, NULL, 0);
    child->state = CLI_CHILD_ENDED;
}

int cli_child_start(struct cli_child *child)
{
    int error = 0;
    if (child->state != CLI_CHILD_WAITING)
        return 0;
    /* A successful exec closes the child's end, so that nothing comes back. */
    if (send(child->socket, "", 1, MSG_NOSIGNAL) != 1 ||
        recv(child->socket, &error, sizeof error, MSG_WAITALL) != sizeof error) {
        close(child->socket);
        child->state = CLI_CHILD_RUNNING;
        return 0;
    }
    abandon(child);
    child->status = error == ENOENT ? CLI_NOT_FOUND : CLI_CANNOT_EXECUTE;
    return fail_to_run(child->argv[0], error);
}

double cli_timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec * 1e-6;
}

bool cli_child_wait(struct cli_child *child, double deadline)
{
    int status = 0;
    siginfo_t info;
    struct rusage usage = {0};
    if (child->state == CLI_CHILD_NONE) {
        cli_child_rest(child, deadline - jm_now());
        return child->interrupted_by != 0;
    }
    while (wait4(child->pid, &status, WNOHANG, &usage) == 0) {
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
    child->state = CLI_CHILD_ENDED;
    child->status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    child->user_seconds = cli_timeval_seconds(usage.ru_utime);
    child->system_seconds = cli_timeval_seconds(usage.ru_stime);
    child->peak_bytes = 1024.0 * (double)usage.ru_maxrss;
    return true;
}

int cli_child_judge(struct cli_child *child, int status)
{
    if (child->state == CLI_CHILD_RUNNING)
        cli_child_wait(child, INFINITY);
    if (status != 0 || child->status == 0)
        return status;
    return cli_fail(CLI_COMMAND_FAILED, "%s ended with status %d", child->argv[0], child->status);
}

void cli_child_close(struct cli_child *child)
{
    if (child->state == CLI_CHILD_WAITING)
        abandon(child);
    jm_strings_free(&child->environment);
}
