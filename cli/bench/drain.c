#include "cli/bench/drain.h"

#include "base/error.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void *discard(void *end)
{
    static char bytes[1 << 16]; /* all that a pipe holds */
    int fd = *(int *)end;
    while (read(fd, bytes, sizeof bytes) > 0)
        continue;
    close(fd);
    return NULL;
}

int cli_drain_open(struct cli_drain *drain)
{
    if (drain->is_open)
        return 0;
    if (pipe2(drain->ends, O_CLOEXEC) != 0)
        return jm_fail_errno("cannot make a pipe for --output");
    int error = pthread_create(&drain->reader, NULL, discard, &drain->ends[0]);
    drain->is_open = error == 0;
    if (drain->is_open)
        return 0;
    close(drain->ends[0]);
    close(drain->ends[1]);
    return jm_fail(error, "cannot start a thread for --output: %s", strerror(error));
}

void cli_drain_close(struct cli_drain *drain)
{
    if (!drain->is_open)
        return;
    /* Something that a command left running may hold the pipe open for good. */
    close(drain->ends[1]);
    pthread_detach(drain->reader);
    drain->is_open = false;
}
