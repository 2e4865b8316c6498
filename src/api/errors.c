/* How a program learns what went wrong. */
#include "base/error.h"

const char *jm_last_error(void)
{
    return jm_error_message();
}

void jm_set_log(void (*log)(const char *message, void *arg), void *arg)
{
    jm_log_set(log, arg);
}
