/* Each thread's last failure, and the host's log callback. */
#ifndef JM_BASE_ERROR_H
#define JM_BASE_ERROR_H

#include "base/text.h"
#include "joulemark.h"

#include <errno.h>

void jm_error_set(const char *format, ...) JM_PRINTF(1);

/* For a message that lasts as long as the process. Safe in a signal handler. */
void jm_error_set_constant(const char *message);

/* Records why a call that has interrupted the library is refused. Safe in a signal handler. */
void jm_error_set_interrupted(void);

/* Records the message and yields the negated errno value `code`. */
#define jm_fail(code, ...) (jm_error_set(__VA_ARGS__), -(code))
#define jm_out_of_memory() jm_fail(ENOMEM, "out of memory")

/* In a public function: refuses a NULL argument. */
#define JM_REQUIRE(argument)                                                                       \
    do {                                                                                           \
        if (!(argument))                                                                           \
            return jm_fail(EINVAL, "%s: %s is NULL", __func__, #argument);                         \
    } while (0)

/* Records "<message>: <errno's text>" and returns the negated errno. */
int jm_fail_errno(const char *format, ...) JM_PRINTF(1);

/* This thread's last message, borrowed until its next. */
const char *jm_error_message(void);

void jm_log_set(void (*log)(const char *message, void *arg), void *arg);
void jm_log(const char *format, ...) JM_PRINTF(1);

#endif
