/* Assertions and helpers for every test. */
#ifndef TESTS_CHECK_H
#define TESTS_CHECK_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "sim/world.h"
#include "traps.h"

#include <stdlib.h>

#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_teardown(name, check_clean_up)

#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        check_set_up();                                                                            \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

void check_set_up(void);
int check_clean_up(void **state);
void skip_if_sanitized(const char *because);

/* cmocka's own comparison rounds to float, and accepts NaN. */
#define assert_near(actual, expected, tolerance)                                                   \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define assert_within_percent(actual, expected, percent)                                           \
    assert_near(actual, expected, fabs((double)(expected)) * (percent) / 100)

/* The truth lies in the interval, and the interval is no wider than `percent` of it. */
#define assert_holds(quantity, truth, percent)                                                     \
    check_holds(quantity, truth, percent, #quantity, __FILE__, __LINE__)

#define assert_contains(text, part) check_contains(text, part, true, __FILE__, __LINE__)
#define assert_lacks(text, part) check_contains(text, part, false, __FILE__, __LINE__)

#define assert_ok(call) check_status(call, 0, "", #call, __FILE__, __LINE__)
#define assert_fails(call, code, message_part)                                                     \
    check_status(call, -(code), message_part, #call, __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *what,
                const char *file, int line);
void check_holds(struct jm_quantity quantity, double truth, double percent, const char *what,
                 const char *file, int line);
void check_contains(const char *text, const char *part, bool wanted, const char *file, int line);
void check_status(int status, int expected, const char *part, const char *what, const char *file,
                  int line);

/* These look into world.result. `path` is like "outer/inner", or NULL for the whole. */
const struct jm_result_region *region_at(const char *path);
const struct jm_result_channel *channel_called(const char *name);
struct jm_quantity energy_of(const char *path, const char *channel);

/* Borrowed until the next call. */
const char *all_warnings(void);
const char *rendered_table(const char *columns);

/* Such as "cpu:0* cores:0<cpu:0 gpu:0*!": * is in the total, < inside, ! unreadable. */
const char *channel_summary(void);

/* Writes a file of the simulated machine. */
#define machine_file(path, ...) sim_write(sim_path(world.machine->root, "%s", path), __VA_ARGS__)

/* Makes a file unreadable, also for root, until the test ends. */
void deny(const char *path);

/* A path in the folder of recordings. Skips the test if that is absent. */
const char *shared_data(const char *path);

static inline struct jm_quantity quantity_of(jm_reading reading)
{
    return (struct jm_quantity){reading.value, reading.uncertainty, reading.flags};
}

#endif
