#include "cli/logs/rows.h"

#include "base/number.h"
#include "cli/logs/cells.h"
#include "cli/logs/units.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

void jm_rows_close(struct jm_rows *rows)
{
    jm_text_free(&rows->translated);
    jm_text_free(&rows->joined);
    jm_text_free(&rows->storage);
    free(rows->starts.at);
}

/* Where the separator is a semicolon or a tab, commas may be decimal. */
char jm_separator_of(const char *text)
{
    static const char candidates[] = "\t;,";
    size_t best = sizeof candidates - 1;
    bool quoted = false;
    for (const char *letter = text; *letter; letter++) {
        const char *found = quoted ? NULL : strchr(candidates, *letter);
        quoted ^= *letter == '"';
        if (found && (size_t)(found - candidates) < best &&
            !(*letter == '\t' && letter > text && letter[-1] == ','))
            best = (size_t)(found - candidates);
    }
    if (candidates[best])
        return candidates[best];
    /* A heading such as "power.draw [W]", or a cell such as "21.76 W", is one column. */
    const char *last = strrchr(text, ' ');
    return !last ||
                   (last == strchr(text, ' ') && (strchr("[(", last[1]) || strcmp(last, " W") == 0))
               ? ','
               : ' ';
}

static const char *skip_blanks(const char *text, char separator)
{
    while (*text == ' ' || (*text == '\t' && separator != '\t'))
        text++;
    return text;
}

/* From just after a quotation mark that opens a cell to the one that closes it, or the end. */
static const char *end_of_quoted(const char *text)
{
    while (*(text = strchrnul(text, '"')) && text[1] == '"')
        text += 2;
    return text;
}

static const char *add_quoted(struct jm_text *storage, const char *text)
{
    const char *end = end_of_quoted(text);
    for (; text < end; text += *text == '"' ? 2 : 1)
        jm_text_write(storage, text, 1);
    return end + (*end != '\0');
}

/* The usual row, with no quotes, is copied once and cut in place. */
static int split_plainly(struct jm_rows *rows, const char *text)
{
    jm_text_add(&rows->storage, text);
    if (rows->storage.failed)
        return jm_out_of_memory();
    char *const begin = rows->storage.bytes, *const end = begin + rows->storage.length;
    const char separator = rows->separator;
    for (char *cell = begin, *stop; cell <= end && rows->starts.count <= JM_MOST_COLUMNS;
         cell = stop + 1) {
        cell += skip_blanks(cell, separator) - cell;
        if (!(stop = memchr(cell, separator, (size_t)(end - cell))))
            stop = end;
        char *last = stop;
        while (last > cell && (last[-1] == ' ' || last[-1] == '\t'))
            last--;
        *last = '\0';
        if (JM_APPEND(rows->starts, (size_t)(cell - begin)) != 0)
            return -ENOMEM;
    }
    return 0;
}

/* Whether a word belongs to the cell before it: "100 W", "power [W]" or "2030-03-14 12:00:00". */
static bool continues_cell(const char *cell, const char *word, size_t length)
{
    char text[24];
    double value;
    if (jm_is_digit(*word))
        return length > 4 && memchr(word, ':', 3) && jm_is_bare_date(cell);
    if (length >= sizeof text)
        return false;
    memcpy(text, word, length);
    text[length] = '\0';
    const char *rest = jm_cell_reading(cell, 0, &value);
    if (rest)
        return *rest ? strchr(cell, ':') && (strcmp(text, "AM") == 0 || strcmp(text, "PM") == 0)
                     : jm_unit_parse(text).dimension != JM_UNIT_NONE;
    return strcasecmp(cell, "date") == 0
               ? strcasecmp(text, "time") == 0
               : strchr("[(", *text) && !strchr("[(", *cell) && !strchr(text, '/');
}

static size_t length_of_cell(const char *text, char separator)
{
    const char stops[] = {(char)(separator == JM_WIDE_SPACE ? ' ' : separator),
                          separator == ' ' || separator == JM_WIDE_SPACE ? '\t' : '\0', '\0'};
    size_t length = strcspn(text, stops);
    while (separator == JM_WIDE_SPACE && text[length] == ' ' && text[length + 1] != ' ')
        length += 1 + strcspn(text + length + 1, stops);
    return length;
}

static int split_carefully(struct jm_rows *rows, const char *text)
{
    struct jm_text *storage = &rows->storage;
    bool is_spaced = rows->separator == ' ' || rows->separator == JM_WIDE_SPACE;
    for (; rows->starts.count <= JM_MOST_COLUMNS && !storage->failed; text++) {
        text = skip_blanks(text, rows->separator);
        if (rows->separator == ' ' && rows->starts.count > 0 &&
            continues_cell(jm_rows_cell(rows, rows->starts.count - 1), text, strcspn(text, " \t")))
            storage->bytes[storage->length - 1] = ' ';
        else if (JM_APPEND(rows->starts, storage->length) != 0)
            return -ENOMEM;
        if (*text == '"')
            text = add_quoted(storage, text + 1);
        size_t length = length_of_cell(text, rows->separator), kept = length;
        while (kept > 0 && (text[kept - 1] == ' ' || text[kept - 1] == '\t'))
            kept--;
        jm_text_write(storage, text, kept);
        jm_text_write(storage, "", 1);
        text += length;
        if (!*text || (is_spaced && !*skip_blanks(text, ' ')))
            break;
    }
    return storage->failed ? jm_out_of_memory() : 0;
}

int jm_rows_split(struct jm_rows *rows, const char *text)
{
    bool is_plain =
        rows->separator != ' ' && rows->separator != JM_WIDE_SPACE && !strchr(text, '"');
    jm_text_truncate(&rows->storage, 0);
    rows->starts.count = 0;
    int status = is_plain ? split_plainly(rows, text) : split_carefully(rows, text);
    if (status != 0 || rows->starts.count <= JM_MOST_COLUMNS)
        return status;
    return jm_fail(E2BIG, "%s, line %zu: it has more than %d columns", rows->lines->path,
                   rows->lines->number, JM_MOST_COLUMNS);
}

static int survey(struct jm_rows *rows)
{
    struct jm_lines view;
    rows->translation.is_surveyed = true;
    int status = jm_lines_peek(rows->lines, &view);
    if (status != 0)
        return status;
    status = rows->format->survey(&rows->translation, &view);
    jm_text_free(&view.line);
    return status;
}

/* A translation may make several rows of one line. */
static int next_translated(struct jm_rows *rows, const char **text)
{
    struct jm_text *translated = &rows->translated;
    while (rows->next_translated >= translated->length) {
        int status = rows->format->survey && !rows->translation.is_surveyed ? survey(rows) : 0;
        if (status != 0 || (status = jm_lines_next(rows->lines)) <= 0)
            return status;
        jm_text_truncate(translated, 0);
        rows->next_translated = 0;
        status = rows->format->translate(&rows->translation, jm_text_string(&rows->lines->line),
                                         translated);
        if (status != 0 || translated->failed)
            return status != 0 ? status : jm_out_of_memory();
    }
    char *row = translated->bytes + rows->next_translated, *end = strchrnul(row, '\n');
    *end = '\0';
    rows->next_translated += (size_t)(end - row) + 1;
    *text = row;
    return 1;
}

/* `is_open` says whether the line begins inside quotation marks. */
static bool ends_in_quotes(const char *line, bool is_open)
{
    for (const char *at = line;; at++, is_open = false) {
        if (!is_open) {
            if (!(at = strchr(at, '"')))
                return false;
            const char *before = at++;
            while (before > line && before[-1] == ' ')
                before--;
            if (before > line && !strchr(",;\t", before[-1])) {
                at--;
                continue;
            }
        }
        if (!*(at = end_of_quoted(at)))
            return true;
    }
}

static bool is_one_quotation(const char *line)
{
    const char *end = *line == '"' ? end_of_quoted(line + 1) : "";
    return *end && !end[1];
}

/*
 * A spreadsheet that has opened a CSV as a single column saves each whole line in quotation marks.
 * Only the headings show that, since a row such as "12,5" may as well be one number.
 */
static bool are_wrapped_headings(const char *line)
{
    char words[JM_WORDS_SIZE];
    jm_heading_words(line, words, sizeof words);
    return is_one_quotation(line) && strpbrk(line, ",;\t") &&
           jm_words_have(words, "time|timestamp|date|datetime");
}

static int unwrap(struct jm_rows *rows, const char **text)
{
    jm_text_truncate(&rows->joined, 0);
    add_quoted(&rows->joined, *text + 1);
    *text = jm_text_string(&rows->joined);
    return rows->joined.failed ? jm_out_of_memory() : 1;
}

static int next_quoted(struct jm_rows *rows, const char **text)
{
    struct jm_lines *lines = rows->lines;
    int status = jm_lines_next(lines);
    *text = jm_text_string(&lines->line);
    if (status > 0 && lines->number == 1)
        rows->is_wrapped = are_wrapped_headings(*text);
    if (status > 0 && rows->is_wrapped && is_one_quotation(*text))
        return unwrap(rows, text);
    if (status <= 0 || !ends_in_quotes(*text, false) || **text == '#')
        return status;
    size_t opened_at = lines->number;
    jm_text_truncate(&rows->joined, 0);
    jm_text_add(&rows->joined, *text);
    do {
        if ((status = jm_lines_next(lines)) <= 0 || rows->joined.length > JM_LONGEST_LINE) {
            lines->number = opened_at;
            return status < 0 ? status : jm_rows_fail(rows, "a quotation mark is never closed");
        }
        jm_text_printf(&rows->joined, "\n%s", jm_text_string(&lines->line));
    } while (ends_in_quotes(jm_text_string(&lines->line), true));
    *text = jm_text_string(&rows->joined);
    return rows->joined.failed ? jm_out_of_memory() : 1;
}

/* A row with nothing in it, or a rule drawn under the headings. */
static bool is_blank(const char *text)
{
    return !jm_is_digit(*text) && (!text[strspn(text, ",; \t\f\"")] ||
                                   (!text[strspn(text, ",; \t-=+|:")] && strlen(text) > 2));
}

int jm_rows_next_text(struct jm_rows *rows, const char **text)
{
    const struct jm_log_format *format = rows->format;
    int status;
    *text = "";
    if (format && format->headings && !rows->has_headings) {
        rows->has_headings = rows->lines->complete = true;
        *text = format->headings;
        return 1;
    }
    do
        status =
            format && format->translate ? next_translated(rows, text) : next_quoted(rows, text);
    while (status > 0 && is_blank(*text));
    return status;
}

int jm_rows_next(struct jm_rows *rows)
{
    int status;
    const char *whole = "";
    while ((status = jm_rows_next_text(rows, &whole)) > 0) {
        const char *text = skip_blanks(whole, ' ');
        if (*text == '#' && (!rows->separator || text[1] == ' ' || !strchr(text, rows->separator)))
            continue;
        if (!rows->separator)
            rows->separator = jm_separator_of(text);
        status = jm_rows_split(rows, whole);
        return status == 0 ? 1 : status;
    }
    return status;
}
