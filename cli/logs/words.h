/* A heading as a row of lower-case words, and lists of words to look for in it. */
#ifndef JM_CLI_LOGS_WORDS_H
#define JM_CLI_LOGS_WORDS_H

#include <stdbool.h>
#include <stddef.h>

enum { JM_WORDS_SIZE = 256 };

/* Lower-case words and numbers: "GPU0_PowerDraw [mW]" becomes " gpu 0 power draw mw ". */
void jm_heading_words(const char *heading, char *words, size_t size);

/* In the lists below, words are separated by '|', and '#' stands for any number. */

/* Whether the words hold any of the list. Here alone, an entry may be a phrase. */
bool jm_words_have(const char *words, const char *list);

/* Takes those of the list out of the words. " " is left if there were no others. */
void jm_words_remove(char *words, const char *list);

/* Whether each word is in one of the two lists, and at least one is in the first. */
bool jm_words_are(const char *words, const char *needed, const char *allowed);

#endif
