/* A set of texts, numbered from 0 in the order in which they came. All zero is an empty one. */
#ifndef JM_CLI_LOGS_TEXT_SET_H
#define JM_CLI_LOGS_TEXT_SET_H

#include "base/index.h"
#include "base/sysfs.h"

struct jm_text_set {
    jm_strings texts;
    struct jm_index index;
};

/* Its number, or -1. */
int jm_text_set_find(const struct jm_text_set *set, const char *text);

/* Its number, which is new if it was not there, or -ENOMEM. */
int jm_text_set_add(struct jm_text_set *set, const char *text);

void jm_text_set_free(struct jm_text_set *set);

#endif
