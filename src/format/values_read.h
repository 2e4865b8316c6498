/*
 * The values of a saved result. One that is absent or null is missing. One of the wrong type is
 * noted, and reads as missing, so that a reader checks once, at the end.
 */
#ifndef JM_FORMAT_VALUES_READ_H
#define JM_FORMAT_VALUES_READ_H

#include "format/jansson_read.h"
#include "result/result.h"

struct saved {
    const char *name;
    struct jm_result *result;
    int status; /* the first failure */
};

void saved_refuse(struct saved *saved, const char *format, ...) JM_PRINTF(2);
/* Notes the failure of a call, and returns whether all is still well. */
bool saved_note(struct saved *saved, int status);

/* Appends a zeroed item to one of the result's arrays, and yields it or NULL. */
#define NEW_ITEM(saved, array)                                                                     \
    (saved_note(saved, JM_EXTEND(array, (array).count + 1)) ? &(array).at[(array).count - 1] : NULL)

/* NULL unless it has that type. */
json_t *saved_member(struct saved *saved, const json_t *object, const char *key, json_type type);
const char *saved_string(struct saved *saved, const json_t *object, const char *key);
/* A string for free() that is never NULL, unless memory ran out. */
char *saved_name(struct saved *saved, const json_t *object, const char *key);
void saved_strings(struct saved *saved, const json_t *object, const char *key, jm_strings *strings);
double saved_number(struct saved *saved, const json_t *object, const char *key);
/* 0 if it is missing. */
uint64_t saved_count(struct saved *saved, const json_t *object, const char *key, uint64_t most);
struct jm_quantity saved_quantity(struct saved *saved, const json_t *object, const char *key);
/* Its place among the names, or 0. */
int saved_choice(struct saved *saved, const json_t *object, const char *key,
                 const char *const *names, int count);
/* The place of one of `count` items, each of which is `what`, such as "a function". */
uint32_t saved_place(struct saved *saved, const json_t *number, size_t count, const char *what);
/* The same as saved_number(), for an item of an array. */
double saved_item(struct saved *saved, const json_t *array, size_t index);

#endif
