#include "report/csv.h"

#include "base/utf8.h"

#include <string.h>

void jm_csv_text(struct jm_text *row, const char *text)
{
    const char *quote = strpbrk(text, ",\"\r\n") ? "\"" : "";
    jm_text_add(row, quote);
    if (*text && strchr("=+-@\t\r", *text))
        jm_text_add(row, "'");
    while (*text) {
        uint32_t character = jm_utf8_next(&text);
        jm_text_add(row, character == '"' ? "\"" : "");
        /* CSV has a place for these two, and they do no harm. */
        (character == '\n' || character == '\t' ? jm_utf8_add : jm_utf8_add_escaped)(row,
                                                                                     character);
    }
    jm_text_add(row, quote);
}
