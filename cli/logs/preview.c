#include "cli/logs/preview.h"

#include "base/number.h"
#include "cli/logs/cells.h"
#include "cli/logs/headings.h"
#include "cli/logs/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Enough for several polls of a thousand devices. */
enum { MOST_ROWS = 5000, MOST_CELLS = 100000 };

/* The rows that have been read ahead, and the line of each. */
struct ahead {
    jm_strings texts;
    JM_ARRAY(size_t) lines;
    bool is_all;
};

static int look_ahead(struct ahead *ahead, const struct jm_rows *rows)
{
    struct jm_lines view;
    struct jm_log unused = {0};
    struct jm_rows copy = {&view, rows->format, rows->translation,
                           .has_headings = rows->has_headings};
    const char *text;
    int status = jm_lines_peek(rows->lines, &view);
    if (status != 0)
        return status;
    copy.translation.log = &unused;
    while (ahead->texts.count < MOST_ROWS && (status = jm_rows_next_text(&copy, &text)) > 0 &&
           (status = jm_strings_add(&ahead->texts, strdup(text))) == 0 &&
           (status = JM_APPEND(ahead->lines, view.number)) == 0)
        continue;
    ahead->is_all = !view.is_view && ahead->texts.count < MOST_ROWS;
    jm_rows_close(&copy);
    jm_log_free(&unused);
    jm_text_free(&view.line);
    /* A quotation may be closed beyond the view. */
    return status == -EINVAL && view.is_view ? 0 : status;
}

static int add_cells(jm_strings *strings, const struct jm_rows *rows, size_t count)
{
    int status = 0;
    for (size_t i = 0; i < count && status == 0; i++)
        status = jm_strings_add(strings, strdup(jm_rows_cell(rows, i)));
    return status;
}

static bool repeats_unit(const char *name, const char *unit)
{
    const char *bracket = strpbrk(name, "[(");
    struct jm_unit own = jm_unit_parse(bracket ? bracket : ""), below = jm_unit_parse(unit);
    return own.dimension != JM_UNIT_NONE && own.dimension == below.dimension &&
           own.scale == below.scale;
}

static int take_headings(struct jm_preview *preview, struct jm_rows *rows,
                         const struct jm_layout *layout, const struct ahead *ahead)
{
    int status = 0;
    preview->has_headings = layout->headings != SIZE_MAX;
    preview->heading_line =
        ahead->lines.at[preview->has_headings ? layout->headings : layout->first_row];
    preview->columns = layout->width;
    if (preview->has_headings &&
        (status = jm_layout_split_headings(rows, ahead->texts.at[layout->headings])) == 0)
        status = add_cells(&preview->repeats, rows, preview->columns = rows->starts.count);
    if (status == 0 && layout->units != SIZE_MAX &&
        (status = jm_layout_split_headings(rows, ahead->texts.at[layout->units])) == 0)
        status = add_cells(&preview->repeats, rows, preview->columns);
    for (size_t i = 0; i < preview->columns && status == 0; i++) {
        const char *name = preview->has_headings ? preview->repeats.at[i] : "",
                   *unit = layout->units != SIZE_MAX ? jm_rows_cell(rows, i) : "";
        status = jm_strings_add(
            &preview->headings,
            !*name && !*unit ? jm_format("column %zu", i + 1)
            : (jm_cell_is_missing(unit) && *unit != '[') || repeats_unit(name, unit) ? strdup(name)
            : strchr("[(", *unit) ? jm_format("%s %s", name, unit)
                                  : jm_format("%s (%s)", name, unit));
    }
    return status;
}

static bool has_data(const struct jm_rows *rows)
{
    for (size_t i = 0; i < rows->starts.count; i++) {
        if (jm_cell_is_data(jm_rows_cell(rows, i)))
            return true;
    }
    return false;
}

static bool is_cut_stamp(const struct jm_preview *preview, const struct jm_rows *rows,
                         size_t column)
{
    const char *cell = jm_rows_cell(rows, column), *next = jm_rows_cell(rows, column + 1);
    size_t length = strlen(cell);
    return rows->starts.count == preview->columns + 1 && length >= strlen("0:00:00") &&
           cell[length - 3] == ':' && cell[length - 6] == ':' && next == cell + length + 1 &&
           strspn(next, "0123456789") == 3 && !next[3];
}

void jm_preview_join_stamp(const struct jm_preview *preview, struct jm_rows *rows)
{
    size_t next = preview->cut_stamp;
    if (next == 0 || !is_cut_stamp(preview, rows, next - 1))
        return;
    rows->storage.bytes[rows->starts.at[next] - 1] = ',';
    rows->starts.count--;
    memmove(&rows->starts.at[next], &rows->starts.at[next + 1],
            (rows->starts.count - next) * sizeof *rows->starts.at);
}

/*
 * Python's logging puts a comma before the milliseconds. That makes one cell more than there are
 * headings, and a leading zero shows that it is not the whole watts of a decimal such as 100,5.
 */
static int find_cut_stamp(struct jm_preview *preview, struct jm_rows *rows,
                          const struct jm_layout *layout, const struct ahead *ahead)
{
    if (rows->separator != ',' || layout->width != preview->columns + 1)
        return 0;
    for (size_t row = layout->first_row; row < ahead->texts.count && !preview->cut_stamp; row++) {
        int status = jm_rows_split(rows, ahead->texts.at[row]);
        if (status != 0)
            return status;
        for (size_t i = 0; i < preview->columns; i++) {
            if (is_cut_stamp(preview, rows, i) && *jm_rows_cell(rows, i + 1) == '0')
                preview->cut_stamp = i + 1;
        }
    }
    return 0;
}

static int take_rows(struct jm_preview *preview, struct jm_rows *rows,
                     const struct jm_layout *layout, const struct ahead *ahead)
{
    for (size_t row = layout->first_row;
         row < ahead->texts.count && preview->starts.count < MOST_CELLS; row++) {
        const char *text = ahead->texts.at[row];
        int status = jm_rows_split(rows, text);
        if (status != 0)
            return status;
        jm_preview_join_stamp(preview, rows);
        if (!has_data(rows) || *jm_skip_space(text) == '#' ||
            (rows->starts.count != layout->width && rows->starts.count != preview->columns) ||
            (preview->has_headings && strcmp(text, ahead->texts.at[layout->headings]) == 0))
            continue;
        for (size_t i = 0; i < preview->columns; i++) {
            if (JM_APPEND(preview->starts, preview->cells.length) != 0)
                return -ENOMEM;
            jm_text_write(&preview->cells, jm_rows_cell(rows, i),
                          strlen(jm_rows_cell(rows, i)) + 1);
        }
        preview->rows++;
    }
    return preview->cells.failed ? jm_out_of_memory() : 0;
}

/* By their words, since a file that was joined to another may begin with a BOM. */
static bool is_same_heading(const char *one, const char *other)
{
    char words[2][JM_WORDS_SIZE];
    jm_heading_words(one, words[0], sizeof words[0]);
    jm_heading_words(other, words[1], sizeof words[1]);
    return strcmp(words[0], words[1]) == 0;
}

static bool repeats_row(const struct jm_preview *preview, size_t first, const struct jm_rows *rows)
{
    for (size_t i = 0; i < preview->columns || i < rows->starts.count; i++) {
        if (!is_same_heading(i < preview->columns ? preview->repeats.at[first + i] : "",
                             jm_rows_cell(rows, i)))
            return false;
    }
    return true;
}

int jm_preview_check_headings(const struct jm_preview *preview, const struct jm_rows *rows,
                              size_t line)
{
    if (!preview->has_headings || rows->format->translate || has_data(rows))
        return 0;
    /* A stray sentence or a summary may speak of power too, but has no column for the time. */
    bool measures = false, is_alike = false;
    for (size_t i = 0; i < rows->starts.count; i++) {
        const char *cell = jm_rows_cell(rows, i);
        char words[JM_WORDS_SIZE];
        jm_heading_words(cell, words, sizeof words);
        bool is_reading = jm_heading_measures(cell);
        measures |= is_reading;
        is_alike |= jm_heading_time_rank(words) > 2 && rows->separator != ' ';
        for (size_t own = 0; own < preview->repeats.count && *cell && !is_reading; own++)
            is_alike |= strcmp(cell, preview->repeats.at[own]) == 0;
    }
    for (size_t first = 0; first < preview->repeats.count && measures; first += preview->columns)
        measures = !repeats_row(preview, first, rows);
    if (!measures || !is_alike)
        return 0;
    return jm_fail(EINVAL,
                   "%s: lines %zu and %zu have different headings, as when two logs are joined. "
                   "Save each part as a file of its own, and analyse those",
                   rows->lines->path, line < preview->heading_line ? line : preview->heading_line,
                   line < preview->heading_line ? preview->heading_line : line);
}

/* What comes before the table is passed over as a title, unless it is another log. */
static int check_preamble(const struct jm_preview *preview, struct jm_rows *rows,
                          const struct jm_layout *layout, const struct ahead *ahead)
{
    enum { LEAST_ROWS = 3 };
    size_t rows_below = 0;
    int status = 0;
    for (size_t row = layout->first_row; row-- > 0 && status == 0;) {
        if ((status = jm_rows_split(rows, ahead->texts.at[row])) == 0 && rows_below >= LEAST_ROWS)
            status = jm_preview_check_headings(preview, rows, ahead->lines.at[row]);
        rows_below =
            has_data(rows) && *jm_skip_space(ahead->texts.at[row]) != '#' ? rows_below + 1 : 0;
    }
    return status;
}

/* Takes so many rows, or what there is. */
static int pass_rows(struct jm_rows *rows, size_t count)
{
    const char *text;
    int status = 1;
    for (size_t i = 0; i < count && status > 0; i++)
        status = jm_rows_next_text(rows, &text);
    return status < 0 ? status : 0;
}

/* Returns 1 if the table may yet begin further on. */
static int open_at(struct jm_preview *preview, struct jm_rows *rows, struct ahead *ahead)
{
    struct jm_layout layout;
    size_t line = rows->lines->number;
    int status = look_ahead(ahead, rows);
    rows->lines->number = ahead->lines.count > 0 ? ahead->lines.at[0] : line;
    if (status == 0)
        status = jm_layout_find(&layout, rows, &ahead->texts);
    rows->lines->number = line;
    if (status != 0)
        return status;
    if (layout.width == 0 && ahead->is_all)
        return ahead->texts.count == 0 && rows->lines->taken < 8
                   ? jm_fail(EINVAL, "%s is empty", rows->lines->path)
                   : jm_fail(EINVAL, "%s has no rows with numbers in them", rows->lines->path);
    if (layout.width == 0 || ahead->lines.count == 0) {
        /* The last few may be the headings of what follows. */
        status = pass_rows(rows, ahead->texts.count > 4 ? ahead->texts.count - 3 : 1);
        return status == 0 ? 1 : status;
    }
    rows->separator = layout.separator;
    if ((status = take_headings(preview, rows, &layout, ahead)) == 0 &&
        (status = check_preamble(preview, rows, &layout, ahead)) == 0 &&
        (status = find_cut_stamp(preview, rows, &layout, ahead)) == 0 &&
        (status = take_rows(preview, rows, &layout, ahead)) == 0)
        status = pass_rows(rows, layout.first_row);
    return status;
}

int jm_preview_open(struct jm_preview *preview, struct jm_rows *rows)
{
    int status;
    *preview = (struct jm_preview){0};
    do {
        struct ahead ahead = {0};
        status = open_at(preview, rows, &ahead);
        jm_strings_free(&ahead.texts);
        free(ahead.lines.at);
    } while (status > 0);
    return status;
}

void jm_preview_free(struct jm_preview *preview)
{
    jm_strings_free(&preview->headings);
    jm_strings_free(&preview->repeats);
    jm_text_free(&preview->cells);
    free(preview->starts.at);
}

const char *jm_preview_cell(const struct jm_preview *preview, size_t row, size_t column)
{
    return column < preview->columns && row < preview->rows
               ? &preview->cells.bytes[preview->starts.at[row * preview->columns + column]]
               : "";
}

void jm_preview_keep(struct jm_preview *preview,
                     bool (*is_wanted)(const struct jm_preview *preview, size_t row,
                                       const void *arg),
                     const void *arg)
{
    size_t kept = 0, columns = preview->columns;
    for (size_t row = 0; row < preview->rows; row++) {
        if (is_wanted(preview, row, arg))
            memmove(&preview->starts.at[kept++ * columns], &preview->starts.at[row * columns],
                    columns * sizeof *preview->starts.at);
    }
    preview->rows = kept > 0 ? kept : preview->rows;
}

struct jm_column_cells jm_preview_column(const struct jm_preview *preview, size_t column)
{
    struct jm_column_cells cells = {0};
    const char *suffix = "";
    size_t lead = 0;
    for (size_t row = 0; row < preview->rows; row++) {
        double value;
        const char *cell = jm_preview_cell(preview, row, column),
                   *rest = jm_cell_any_number(cell, &value);
        /* What has further digits, such as a date or an address, is no number with a unit. */
        if (!rest || strpbrk(rest, "0123456789")) {
            cells.texts += !jm_cell_is_missing(cell);
            continue;
        }
        int decimals = 0;
        while (rest - decimals > cell && jm_is_digit(rest[-decimals - 1]))
            decimals++;
        if (rest - decimals > cell && strchr(".,", rest[-decimals - 1]) &&
            decimals > cells.decimals)
            cells.decimals = decimals;
        cells.numbers++;
        cells.whole_numbers += !*rest && value >= 0 && value == floor(value);
        /* Boyer and Moore's vote for a majority. */
        suffix = lead == 0 ? jm_skip_space(rest) : suffix;
        lead = strcmp(suffix, jm_skip_space(rest)) == 0 ? lead + 1 : lead - 1;
    }
    jm_format_into(cells.suffix, sizeof cells.suffix, "%s", suffix);
    return cells;
}

/* What the numbers of some columns show of their marks. */
struct marks_seen {
    bool is_decimal[2];   /* the comma, and the point */
    const char *unclear;  /* a number such as 1,200 */
    bool has_zero_at_end; /* among those */
    bool has_plain_hundreds;
    bool switches;         /* from rows such as 450 to rows such as 1,200, in one unit */
    bool crosses_thousand; /* and by a small step, as from 950 */
};

static bool is_in_hundreds(const char *cell, const char *unit)
{
    return strspn(cell, "0123456789") == 3 && strcmp(cell + 3, unit) == 0;
}

/* Devices and metrics take turns, whereas one series stays on each side for some rows. */
static void see_switch(struct marks_seen *seen, const struct jm_preview *preview, size_t row,
                       size_t column)
{
    const char *cell = jm_preview_cell(preview, row, column),
               *unit = cell + strspn(cell, "0123456789.,");
    for (int way = -1; way <= 1; way += 2) {
        const char *next = jm_preview_cell(preview, row + (size_t)way, column);
        if (!is_in_hundreds(next, unit) ||
            !is_in_hundreds(jm_preview_cell(preview, row + (size_t)(2 * way), column), unit) ||
            !strpbrk(jm_preview_cell(preview, row - (size_t)way, column), ".,"))
            continue;
        seen->switches = true;
        seen->crosses_thousand |= *next >= '5' && *cell == '1' && !jm_is_digit(cell[1]);
    }
}

static void see_marks(struct marks_seen *seen, const struct jm_preview *preview, size_t column)
{
    for (size_t row = 0; row < preview->rows; row++) {
        const char *cell = jm_preview_cell(preview, row, column);
        size_t lead = strspn(cell, "0123456789"), span = strspn(cell, "0123456789.,");
        if (lead == 0 || (cell[span] && strpbrk(cell + span, ":/")) || !jm_is_digit(cell[span - 1]))
            continue;
        size_t last = span;
        while (last > lead && jm_is_digit(cell[last - 1]))
            last--;
        if (span == lead) {
            seen->has_plain_hundreds |= lead == 3;
        } else if (last - 1 > lead) {
            /* Of several marks the first groups thousands, unless this is a date or a version. */
            if (strspn(cell + lead + 1, "0123456789") == 3)
                seen->is_decimal[cell[lead] == ','] = true;
        } else if (span - last == 3 && lead <= 3 && *cell != '0') {
            seen->unclear = cell;
            seen->has_zero_at_end |= cell[span - 1] == '0';
            see_switch(seen, preview, row, column);
        } else {
            seen->is_decimal[cell[lead] == '.'] = true;
        }
    }
}

char jm_preview_grouping(const struct jm_preview *preview, size_t column, char separator,
                         const char **example)
{
    struct marks_seen own = {0}, all = {0};
    see_marks(&own, preview, column);
    *example = own.unclear;
    if (own.is_decimal[0] != own.is_decimal[1])
        return own.is_decimal[0] ? '.' : ',';
    if (!own.unclear || own.is_decimal[0])
        return 0;
    char mark = own.unclear[strspn(own.unclear, "0123456789")];
    for (size_t i = 0; i < preview->columns; i++)
        see_marks(&all, preview, i);
    if (all.is_decimal[mark == '.'])
        return 0;
    if (all.is_decimal[mark == ','])
        return mark;
    /*
     * Whoever writes 950 without decimals would not end them in a zero. But the 950 may be of
     * another device or metric, so that only settles what the separator leaves open.
     */
    bool looks_grouped = own.has_plain_hundreds && own.has_zero_at_end;
    /* Semicolons are the separator where the comma is decimal. */
    if ((mark == ',') == (separator == ';'))
        return looks_grouped && own.switches ? '?' : 0;
    return (char)(looks_grouped && (separator == ',' || own.crosses_thousand) ? mark : '?');
}
