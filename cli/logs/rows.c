#include "cli/logs/rows.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

void jm_rows_close(struct jm_rows *rows)
{
    jm_text_free(&rows->translated);
    jm_text_free(&rows->storage);
    free(rows->starts.at);
}

int jm_rows_fail(const struct jm_rows *rows, const char *format, ...)
{
    struct jm_text what = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&what, format, args);
    va_end(args);
    jm_error_set("%s, line %zu: %s", rows->lines->path, rows->lines->number, jm_text_string(&what));
    jm_text_free(&what);
    return -EINVAL;
}

/* Where the separator is a semicolon or a tab, commas may be decimal. */
static char find_separator(const char *line)
{
    static const char candidates[] = "\t;,";
    size_t best = sizeof candidates - 1;
    bool quoted = false;
    for (const char *letter = line; *letter; letter++) {
        const char *found = quoted ? NULL : strchr(candidates, *letter);
        quoted ^= *letter == '"';
        if (found && (size_t)(found - candidates) < best &&
            !(*letter == '\t' && letter > line && letter[-1] == ','))
            best = (size_t)(found - candidates);
    }
    if (candidates[best])
        return candidates[best];
    /* A heading such as "power.draw [W]", or a cell such as "21.76 W", is one column. */
    const char *last = strrchr(line, ' ');
    return !last ||
                   (last == strchr(line, ' ') && (strchr("[(", last[1]) || strcmp(last, " W") == 0))
               ? ','
               : ' ';
}

static const char *skip_blanks(const char *text, char separator)
{
    while (*text == ' ' || (*text == '\t' && separator != '\t'))
        text++;
    return text;
}

/* A quoted cell may go on in the next line. */
static int read_quoted(struct jm_rows *rows, const char **cursor)
{
    size_t opened_at = rows->lines->number;
    for (const char *text = *cursor + 1;;) {
        size_t length = strcspn(text, "\"");
        jm_text_write(&rows->storage, text, length);
        text += length;
        if (text[0] == '"' && text[1] != '"') {
            *cursor = text + 1;
            return 0;
        }
        bool is_doubled = *text != '\0';
        jm_text_add(&rows->storage, is_doubled ? "\"" : "\n");
        int status = is_doubled ? 1 : jm_lines_next(rows->lines);
        if (status <= 0 || rows->storage.length > JM_LONGEST_LINE) {
            rows->lines->number = opened_at;
            return status < 0 ? status : jm_rows_fail(rows, "a quotation mark is never closed");
        }
        text = is_doubled ? text + 2 : jm_text_string(&rows->lines->line);
    }
}

/* The usual row, with no quotes, is copied once and cut in place. */
static int split_plainly(struct jm_rows *rows, const char *text)
{
    jm_text_add(&rows->storage, text);
    if (rows->storage.failed)
        return jm_out_of_memory();
    char *const begin = rows->storage.bytes, *const end = begin + rows->storage.length;
    for (char *cell = begin, *stop; cell <= end && rows->starts.count <= JM_MOST_COLUMNS;
         cell = stop + 1) {
        cell += skip_blanks(cell, rows->separator) - cell;
        if (!(stop = memchr(cell, rows->separator, (size_t)(end - cell))))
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

static int split_carefully(struct jm_rows *rows, const char *text)
{
    const char stops[] = {rows->separator, rows->separator == ' ' ? '\t' : '\0', '\0'};
    for (; rows->starts.count <= JM_MOST_COLUMNS; text++) {
        text = skip_blanks(text, rows->separator);

        int status = JM_APPEND(rows->starts, rows->storage.length);
        if (status != 0 || (*text == '"' && (status = read_quoted(rows, &text)) != 0))
            return status;
        size_t length = strcspn(text, stops), kept = length;
        while (kept > 0 && (text[kept - 1] == ' ' || text[kept - 1] == '\t'))
            kept--;
        jm_text_write(&rows->storage, text, kept);
        jm_text_write(&rows->storage, "", 1);
        text += length;
        if (!*text || (rows->separator == ' ' && !*skip_blanks(text, ' ')))
            break;
    }
    return rows->storage.failed ? jm_out_of_memory() : 0;
}

static int split(struct jm_rows *rows, const char *text)
{
    jm_text_truncate(&rows->storage, 0);
    rows->starts.count = 0;
    int status =
        (rows->separator == ' ' || strchr(text, '"') ? split_carefully : split_plainly)(rows, text);
    if (status != 0 || rows->starts.count <= JM_MOST_COLUMNS)
        return status;
    return jm_fail(E2BIG, "%s, line %zu: it has more than %d columns", rows->lines->path,
                   rows->lines->number, JM_MOST_COLUMNS);
}

static int next_line(struct jm_rows *rows, const char **line)
{
    const struct jm_log_format *format = rows->format;
    if (format && format->headings && !rows->has_headings) {
        rows->has_headings = rows->lines->complete = true;
        *line = format->headings;
        return 1;
    }
    int status = jm_lines_next(rows->lines);
    *line = jm_text_string(&rows->lines->line);
    if (status <= 0 || !format || !format->translate)
        return status;
    jm_text_truncate(&rows->translated, 0);
    status = format->translate(&rows->translation, *line, &rows->translated);
    *line = jm_text_string(&rows->translated);
    return status != 0 ? status : rows->translated.failed ? jm_out_of_memory() : 1;
}

int jm_rows_next(struct jm_rows *rows)
{
    int status;
    const char *whole;
    while ((status = next_line(rows, &whole)) > 0) {
        const char *line = jm_skip_space(whole);
        if (!line[strspn(line, ",; \t\"")] ||
            (*line == '#' &&
             (!rows->separator || line[1] == ' ' || !strchr(line, rows->separator))))
            continue;
        if (!rows->separator)
            rows->separator = find_separator(line);
        status = split(rows, whole);
        return status == 0 ? 1 : status;
    }
    return status;
}

int jm_rows_find_headings(struct jm_rows *rows, int (*take)(void *arg, bool first), void *arg)
{
    enum { MOST_TITLE_ROWS = 12 };
    char *failure = NULL;
    size_t widest = 0;
    int status = 0;
    for (int row = 0; row <= MOST_TITLE_ROWS; row++) {
        rows->separator = 0;
        if ((status = jm_rows_next(rows)) <= 0 || (status = take(arg, row == 0)) != -EINVAL)
            break;
        size_t width = rows->separator == ' ' ? 1 : rows->starts.count;
        if (width > widest) {
            free(failure);
            failure = strdup(jm_last_error());
            widest = width;
        }
    }
    bool ended = status == 0 && !rows->lines->complete && rows->lines->line.length == 0;
    if (failure && (ended || status == -EINVAL))
        status = jm_fail(EINVAL, "%s", failure);
    else if (ended)
        status = jm_fail(EINVAL, "%s is empty", rows->lines->path);
    free(failure);
    return status;
}

const char *jm_rows_cell(const struct jm_rows *rows, size_t column)
{
    return column < rows->starts.count ? &rows->storage.bytes[rows->starts.at[column]] : "";
}
