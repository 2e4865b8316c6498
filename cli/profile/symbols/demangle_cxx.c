#include "cli/profile/symbols/demangle_cxx.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

/* Longer names are cut. */
enum { LONGEST = 8192 };
/* A real name takes microseconds. CPU time is limited, so that a busy machine loses no names. */
enum { MOST_CPU_US = 100000 };
/* A file full of such symbols then costs a second. */
enum { MOST_FAILURES = 10 };

static bool load(struct cli_cxx_demangler *cxx)
{
    static const char *const libraries[] = {"libstdc++.so.6", "libc++abi.so.1"};
    for (size_t i = 0; !cxx->demangle && !cxx->is_missing && i < 2; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_LOCAL);
        void *function = library ? dlsym(library, "__cxa_demangle") : NULL;
        memcpy(&cxx->demangle, &function, sizeof function);
    }
    cxx->is_missing = !cxx->demangle;
    return !cxx->is_missing;
}

/* Each message ends in a zero byte, and that alone means that the symbol was not understood. */
static _Noreturn void serve(const struct cli_cxx_demangler *cxx, int socket)
{
    sigset_t others;
    sigfillset(&others);
    sigdelset(&others, SIGPROF);
    sigprocmask(SIG_SETMASK, &others, NULL);
    signal(SIGPROF, SIG_DFL);
    char text[LONGEST];
    while (recv(socket, text, sizeof text, 0) > 0) {
        int status;
        setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = MOST_CPU_US}, NULL);
        char *name = cxx->demangle(text, NULL, NULL, &status);
        size_t length = name ? strnlen(name, sizeof text - 1) : 0;
        memcpy(text, name ? name : "", length);
        text[length] = '\0';
        free(name);
        send(socket, text, length + 1, MSG_NOSIGNAL);
    }
    _exit(0);
}

static bool start(struct cli_cxx_demangler *cxx)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    pid_t child = fork();
    if (child == 0) {
        close(ends[0]);
        serve(cxx, ends[1]);
    }
    close(ends[1]);
    if (child < 0) {
        close(ends[0]);
        return false;
    }
    /* In case the child inherited a lock that another thread held. */
    setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){.tv_sec = 5},
               sizeof(struct timeval));
    cxx->child = child;
    cxx->socket = ends[0];
    return true;
}

bool cli_demangle_cxx(struct cli_cxx_demangler *cxx, const char *symbol, struct jm_text *name)
{
    char text[LONGEST];
    size_t size = strlen(symbol) + 1;
    if (size > sizeof text || cxx->failures >= MOST_FAILURES || !load(cxx))
        return false;
    ssize_t got = -1;
    if ((cxx->child != 0 || start(cxx)) && send(cxx->socket, symbol, size, MSG_NOSIGNAL) > 0) {
        do
            got = recv(cxx->socket, text, sizeof text, 0);
        while (got < 0 && errno == EINTR);
    }
    if (got <= 0) {
        cxx->failures++;
        cli_cxx_demangler_close(cxx);
    }
    if (got > 1)
        jm_text_write(name, text, (size_t)got - 1);
    return got > 1;
}

void cli_cxx_demangler_close(struct cli_cxx_demangler *cxx)
{
    if (cxx->child == 0)
        return;
    /* Where SIGCHLD is ignored, a child that has ended is gone, and its pid is free for others. */
    if (waitpid(cxx->child, NULL, WNOHANG) == 0) {
        kill(cxx->child, SIGKILL);
        while (waitpid(cxx->child, NULL, 0) < 0 && errno == EINTR)
            continue;
    }
    close(cxx->socket);
    cxx->child = 0;
}
