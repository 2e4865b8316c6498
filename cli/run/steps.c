#include "cli/run/steps.h"

#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

/* "SERIAL PATH": the step that a process is inside, and the socket of its lane. */
#define STEP_VARIABLE "JOULEMARK_RUN_STEP"

/* Either side answers at once unless it has been stopped, and then the other goes on without it. */
static const struct timeval LONGEST_WAIT = {.tv_sec = 2};

/*
 * A request has the serial of the step around it, and its name. The answer is a message with its
 * own serial; or else one with 0 and a name for each step around it, and then the end of the
 * connection.
 */
struct message {
    uint32_t serial;
    char name[CLI_STEP_NAME_SIZE];
};

static void limit_waits(int connection)
{
    setsockopt(connection, SOL_SOCKET, SO_RCVTIMEO, &LONGEST_WAIT, sizeof LONGEST_WAIT);
    setsockopt(connection, SOL_SOCKET, SO_SNDTIMEO, &LONGEST_WAIT, sizeof LONGEST_WAIT);
}

static bool send_message(int connection, uint32_t serial, const char *name)
{
    struct message message = {.serial = serial};
    jm_format_into(message.name, sizeof message.name, "%s", name);
    return send(connection, &message, sizeof message, MSG_NOSIGNAL) == sizeof message;
}

static bool receive_message(int connection, struct message *message)
{
    return recv(connection, message, sizeof *message, 0) == sizeof *message &&
           memchr(message->name, '\0', sizeof message->name);
}

static int tell_inner_steps(cli_environment *environment, uint32_t serial,
                            const struct sockaddr_un *address)
{
    char value[sizeof address->sun_path + 16];
    jm_format_into(value, sizeof value, "%" PRIu32 " %s", serial, address->sun_path);
    return cli_environment_set(environment, STEP_VARIABLE, value);
}

/* A step of a `run` further out is none of ours, and one that has ended leaves us at the top. */
static int ask_outer_step(struct cli_steps *steps, const char *directory, const char *name,
                          cli_environment *environment)
{
    const char *value = getenv(STEP_VARIABLE);
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct message answer = {0};
    char *path = NULL;
    uint32_t around = value ? (uint32_t)strtoul(value, &path, 10) : 0;
    if (around == 0 || *path++ != ' ' || !jm_starts_with(path, directory))
        return 0;
    jm_format_into(address.sun_path, sizeof address.sun_path, "%s", path);
    int connection = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), status = 0;
    if (connection < 0)
        return jm_fail_errno("cannot reach the `run --region` that encloses it");
    limit_waits(connection);
    bool has_asked = connect(connection, (struct sockaddr *)&address, sizeof address) == 0 &&
                     send_message(connection, around, name);
    while (has_asked && status == 0 && receive_message(connection, &answer)) {
        if (answer.serial > 0) {
            steps->outer = connection;
            return tell_inner_steps(environment, answer.serial, &address);
        }
        status = jm_strings_add(&steps->names, strdup(answer.name));
    }
    close(connection);
    return status;
}

static int listen_for_inner_steps(struct cli_steps *steps, const char *directory,
                                  cli_environment *environment)
{
    struct sockaddr_un *address = &steps->address;
    address->sun_family = AF_UNIX;
    /* Process ids recur, and containers share them. */
    jm_format_into(address->sun_path, sizeof address->sun_path, "%s/step-%ld-%" PRIx64, directory,
                   (long)getpid(), jm_real_time.ticks());
    if (strlen(address->sun_path) + 1 == sizeof address->sun_path)
        return jm_fail(ENAMETOOLONG, "%s is too long a path for a socket. Choose a shorter TMPDIR",
                       directory);
    steps->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (steps->listener < 0 ||
        bind(steps->listener, (struct sockaddr *)address, sizeof *address) != 0 ||
        listen(steps->listener, SOMAXCONN) != 0)
        return jm_fail_errno("cannot listen on %s", address->sun_path);
    return tell_inner_steps(environment, ++steps->last_serial, address);
}

int cli_steps_open(struct cli_steps *steps, const char *directory, const char *name,
                   cli_environment *environment)
{
    int status = ask_outer_step(steps, directory, name, environment);
    if (status != 0 || !cli_steps_need_lane(steps))
        return status;
    status = jm_strings_add(&steps->names, strdup(name));
    return status == 0 ? listen_for_inner_steps(steps, directory, environment) : status;
}

bool cli_steps_need_lane(const struct cli_steps *steps)
{
    return steps->outer < 0;
}

static int begin_one(struct cli_steps *steps, const char *name, uint32_t serial, int connection)
{
    char *copy = strdup(name);
    int status = copy && JM_RESERVE(steps->open, steps->open.count + 1) == 0
                     ? jm_lane_begin(steps->lane, name)
                     : jm_out_of_memory();
    if (status == 0)
        steps->open.at[steps->open.count++] = (struct cli_open_step){copy, serial, connection};
    else
        free(copy);
    return status;
}

int cli_steps_begin(struct cli_steps *steps, struct jm_lane *lane)
{
    int status = 0;
    steps->lane = lane;
    for (size_t i = 0; i < steps->names.count && status == 0; i++)
        status = begin_one(steps, steps->names.at[i],
                           i + 1 == steps->names.count ? steps->last_serial : 0, -1);
    return status;
}

static void end_from(struct cli_steps *steps, size_t first)
{
    while (steps->open.count > first) {
        struct cli_open_step *step = &steps->open.at[--steps->open.count];
        jm_lane_end(steps->lane, step->name);
        if (step->connection >= 0)
            close(step->connection);
        free(step->name);
    }
}

static void answer(struct cli_steps *steps, int connection)
{
    struct message request;
    size_t around = 0;
    limit_waits(connection);
    bool has_asked = receive_message(connection, &request);
    for (size_t i = 0; has_asked && i < steps->open.count; i++)
        around = steps->open.at[i].serial == request.serial ? i + 1 : around;
    if (around == steps->open.count &&
        begin_one(steps, request.name, ++steps->last_serial, connection) == 0) {
        send_message(connection, steps->last_serial, "");
        return;
    }
    for (size_t i = 0; i < around && send_message(connection, 0, steps->open.at[i].name); i++)
        continue;
    close(connection);
}

void cli_steps_serve(struct cli_steps *steps, int stop)
{
    enum { STOP, LISTENER, FIRST_STEP };
    struct pollfd watched[FIRST_STEP + JM_MAX_DEPTH] = {{stop, POLLIN, 0},
                                                        {steps->listener, POLLIN, 0}};
    while (watched[STOP].revents == 0) {
        for (size_t i = 0; i < steps->open.count; i++)
            watched[FIRST_STEP + i] = (struct pollfd){steps->open.at[i].connection, POLLIN, 0};
        if (poll(watched, FIRST_STEP + steps->open.count, -1) < 0 && errno != EINTR)
            break;
        /* Ends come first, so that a step is not taken to run beside the one before it. */
        for (size_t i = 0; i < steps->open.count; i++) {
            if (watched[FIRST_STEP + i].revents != 0)
                end_from(steps, i);
        }
        if (watched[LISTENER].revents == 0)
            continue;
        int connection = accept4(steps->listener, NULL, NULL, SOCK_CLOEXEC);
        if (connection >= 0)
            answer(steps, connection);
        else if (errno != EAGAIN && errno != ECONNABORTED)
            break;
    }
    cli_steps_stop_listening(steps);
}

void cli_steps_stop_listening(struct cli_steps *steps)
{
    if (steps->listener < 0)
        return;
    unlink(steps->address.sun_path);
    close(steps->listener);
    steps->listener = -1;
}

void cli_steps_close(struct cli_steps *steps)
{
    end_from(steps, 0);
    cli_steps_stop_listening(steps);
    if (steps->outer >= 0)
        close(steps->outer);
    jm_strings_free(&steps->names);
    free(steps->open.at);
}
