#include "base/error.h"

#include "base/guard.h"
#include "base/utf8.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

typedef void (*log_fn)(const char *message, void *arg);

/* Messages live on the heap: the library's static TLS must stay small enough for dlopen. */
static pthread_key_t message_key;
static bool have_key;
static pthread_once_t key_once = PTHREAD_ONCE_INIT;
/* Stands for a message that could not be allocated. */
static _Thread_local const char *fixed_message __attribute__((tls_model("initial-exec")));

static _Atomic(log_fn) log_callback;
static _Atomic(void *) log_arg;

static void create_key(void)
{
    have_key = pthread_key_create(&message_key, free) == 0;
}

/* Messages quote names and paths, and the host will print them as they are. */
static void make_printable(struct jm_text *text)
{
    struct jm_text printable = {.failed = text->failed};
    jm_utf8_add_printable(&printable, jm_text_string(text));
    jm_text_free(text);
    *text = printable;
}

static void keep_message(struct jm_text *text)
{
    make_printable(text);
    pthread_once(&key_once, create_key);
    char *message = jm_text_take(text);
    char *previous = have_key ? pthread_getspecific(message_key) : NULL;
    bool is_lost = !message || !have_key || pthread_setspecific(message_key, message) != 0;
    fixed_message = is_lost ? "out of memory" : NULL;
    free(is_lost ? message : previous);
}

void jm_error_set_constant(const char *message)
{
    fixed_message = message;
}

void jm_error_set_interrupted(void)
{
    fixed_message = "cannot call joulemark from the log callback, or from a signal handler that "
                    "has interrupted joulemark on this thread";
}

void jm_error_set(const char *format, ...)
{
    JM_GUARD;
    struct jm_text text = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&text, format, args);
    va_end(args);
    keep_message(&text);
}

int jm_fail_errno(const char *format, ...)
{
    int code = errno > 0 ? errno : EIO;
    struct jm_text text = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&text, format, args);
    va_end(args);
    jm_text_printf(&text, ": %s", strerror(code));
    keep_message(&text);
    return -code;
}

const char *jm_error_message(void)
{
    if (fixed_message)
        return fixed_message;
    pthread_once(&key_once, create_key);
    const char *message = have_key ? pthread_getspecific(message_key) : NULL;
    return message ? message : "";
}

void jm_log_set(log_fn log, void *arg)
{
    atomic_store(&log_callback, NULL);
    atomic_store(&log_arg, arg);
    atomic_store(&log_callback, log);
}

void jm_log(const char *format, ...)
{
    log_fn log = atomic_load(&log_callback);
    void *arg = atomic_load(&log_arg);
    if (!log || log != atomic_load(&log_callback))
        return;
    struct jm_text text = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&text, format, args);
    va_end(args);
    make_printable(&text);
    if (!text.failed) {
        jm_guard_lend_floats();
        log(jm_text_string(&text), arg);
        jm_guard_reclaim_floats();
    }
    jm_text_free(&text);
}
