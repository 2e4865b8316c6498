/* jansson, which is loaded when the first result is read. Include this in place of <jansson.h>. */
#ifndef JM_FORMAT_JANSSON_READ_H
#define JM_FORMAT_JANSSON_READ_H

#include "base/libraries.h"

#include <jansson.h>

#define JM_JANSSON_FUNCTIONS(X)                                                                    \
    X(json_array_get)                                                                              \
    X(json_array_size)                                                                             \
    X(json_delete)                                                                                 \
    X(json_integer_value)                                                                          \
    X(json_loadb)                                                                                  \
    X(json_number_value)                                                                           \
    X(json_object_get)                                                                             \
    X(json_object_iter)                                                                            \
    X(json_object_iter_key)                                                                        \
    X(json_object_iter_next)                                                                       \
    X(json_object_iter_value)                                                                      \
    X(json_object_size)                                                                            \
    X(json_string_value)

extern struct jm_jansson {
    JM_JANSSON_FUNCTIONS(JM_FUNCTION_MEMBER)
} jm_jansson;

/* Before any of those is called. */
int jm_jansson_load(void);

/* NOLINTBEGIN(readability-identifier-naming) */
#define json_array_get(...) jm_jansson.json_array_get(__VA_ARGS__)
#define json_array_size(...) jm_jansson.json_array_size(__VA_ARGS__)
#define json_delete(...) jm_jansson.json_delete(__VA_ARGS__)
#define json_integer_value(...) jm_jansson.json_integer_value(__VA_ARGS__)
#define json_loadb(...) jm_jansson.json_loadb(__VA_ARGS__)
#define json_number_value(...) jm_jansson.json_number_value(__VA_ARGS__)
#define json_object_get(...) jm_jansson.json_object_get(__VA_ARGS__)
#define json_object_iter(...) jm_jansson.json_object_iter(__VA_ARGS__)
#define json_object_iter_key(...) jm_jansson.json_object_iter_key(__VA_ARGS__)
#define json_object_iter_next(...) jm_jansson.json_object_iter_next(__VA_ARGS__)
#define json_object_iter_value(...) jm_jansson.json_object_iter_value(__VA_ARGS__)
#define json_object_size(...) jm_jansson.json_object_size(__VA_ARGS__)
#define json_string_value(...) jm_jansson.json_string_value(__VA_ARGS__)
/* NOLINTEND(readability-identifier-naming) */

#endif
