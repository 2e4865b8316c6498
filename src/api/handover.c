#include "api/handover.h"

#include "clock/clock.h"
#include "format/wire.h"

#include <stdlib.h>
#include <unistd.h>

int jm_hand_over(const struct jm_result *result, const char *directory)
{
    /* Process ids recur, and containers share them. Only one thread at a time is here. */
    static pid_t process;
    static double first_time;
    if (process != getpid()) {
        process = getpid();
        first_time = jm_now();
    }
    /* `joulemark run` may have ended, and then the directory is gone and nobody is asking. */
    if (access(directory, F_OK) != 0 && errno == ENOENT)
        return 0;
    char *path =
        jm_format("%s/" JM_COLLECT_PREFIX "%020.9f-%ld", directory, first_time, (long)process);
    int status = path ? jm_wire_save(result, path) : jm_out_of_memory();
    free(path);
    return status;
}
