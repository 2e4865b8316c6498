/* Runs the real programs, and reads what they wrote. */
#ifndef TESTS_SHELL_H
#define TESTS_SHELL_H

#include "check.h"

#include <jansson.h>

/* Of the last command. */
extern struct shell_output {
    char *out, *err;
} shell_output;

/* Makes a new, empty directory the one in which commands run, and returns it. */
const char *shell_new_directory(void);

/* The same, but it skips the test if that program was not built or is not installed. */
void shell_needs(const char *program);

/* A path in that directory. */
const char *here(const char *name);

/*
 * Returns the exit status. The command, the simulator, the test programs and the examples are on
 * the path.
 */
int shell(const char *format, ...) __attribute__((format(printf, 1, 2)));

#define assert_shell(status, ...) check_shell(shell(__VA_ARGS__), status, __FILE__, __LINE__)
void check_shell(int status, int expected, const char *file, int line);

/* Parses a file of that directory, strictly. The next three look into it. */
void load_json(const char *name);

/* `path` is like "regions/0/energy/total/value". A region can also be given by name. */
json_t *json_at(const char *path);
double number_at(const char *path);
const char *string_at(const char *path);

/* The value and uncertainty under `path`. */
struct jm_quantity quantity_at(const char *path);

/* Borrowed until the next call. */
const char *contents_of(const char *name);

#endif
