/* Exit statuses, and the messages that go with them. */
#ifndef JM_CLI_COMMON_STATUS_H
#define JM_CLI_COMMON_STATUS_H

#include "base/error.h"

enum cli_status {
    CLI_REGRESSION = 1,
    CLI_BAD_INPUT = 2,
    CLI_NO_SENSOR = 3,
    CLI_COMMAND_FAILED = 4,
    CLI_INCONCLUSIVE = 5,
    CLI_RUN_FAILED = 125,
    CLI_CANNOT_EXECUTE = 126,
    CLI_NOT_FOUND = 127
};

/* Prints "joulemark: <message>" and returns `status`. */
int cli_fail(int status, const char *format, ...) JM_PRINTF(2);

/* The same, with the library's last error as the message. */
int cli_pass_on(int status);

#endif
