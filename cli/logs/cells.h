/* The text of one cell: a number as a spreadsheet writes it, or the words of a heading. */
#ifndef JM_CLI_LOGS_CELLS_H
#define JM_CLI_LOGS_CELLS_H

#include <stdbool.h>
#include <stddef.h>

/* Reads a number, with a decimal comma too. Returns what follows it, or NULL. */
const char *jm_cell_number(const char *cell, double *value);

/* Lower-case words: "power.draw [W]" and "PowerDraw_W" both become " power draw w ". */
void jm_heading_words(const char *heading, char *words, size_t size);

/* Whether the words hold any of these, which are separated by '|'. */
bool jm_words_have(const char *words, const char *wanted);

#endif
