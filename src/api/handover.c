#include "api/handover.h"

#include "base/file.h"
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
    if (result->regions.count == 0 || access(directory, W_OK) != 0)
        return 0;

    struct jm_text bytes = {0};
    char *path =
        jm_format("%s/" JM_COLLECT_PREFIX "%020.9f-%ld", directory, first_time, (long)process);
    jm_wire_write(result, &bytes);
    int status = !path || bytes.failed ? jm_out_of_memory()
                                       : jm_file_replace(path, bytes.bytes, bytes.length);
    jm_text_free(&bytes);
    free(path);
    return status;
}
