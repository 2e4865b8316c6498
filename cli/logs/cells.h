/* The text of one cell: a number as a spreadsheet writes it, or the words of a heading. */
#ifndef JM_CLI_LOGS_CELLS_H
#define JM_CLI_LOGS_CELLS_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Reads a number, and returns what follows it, or NULL. `grouping` is the comma or the point if
 * that is known to group thousands. With 0, a single one of either is decimal.
 */
const char *jm_cell_number(const char *cell, char grouping, double *value);

/* Whether the cell says that there is no reading, as "[N/A]" does. */
bool jm_cell_is_missing(const char *cell);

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
