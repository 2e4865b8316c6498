/* A set of texts, numbered from 0 in the order in which they came. All zero is an empty one. */
#ifndef JM_BASE_TEXT_SET_H
#define JM_BASE_TEXT_SET_H

#include "base/index.h"
#include "base/string_list.h"

struct jm_text_set {
    jm_strings texts;
    struct jm_index index;
    size_t bytes; /* the sum of the texts' lengths */
};

/* Its number, or -1. */
int jm_text_set_find(const struct jm_text_set *set, const char *text);

/* Its number, or -ENOMEM. A text that was not there is copied, and gets the next number. */
int jm_text_set_add(struct jm_text_set *set, const char *text);

void jm_text_set_free(struct jm_text_set *set);

#endif
