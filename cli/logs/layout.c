#include "cli/logs/layout.h"

#include "base/number.h"
#include "cli/logs/cells.h"
#include "cli/logs/headings.h"

#include <stdlib.h>
#include <string.h>

/* Enough rows of data to outvote a preamble. */
enum { ROWS_TO_JUDGE_BY = 100 };

/* One row, as one separator splits it. */
struct shape {
    size_t width, filled;         /* the second is without empty cells at its end */
    size_t numbers, units, words; /* the last are neither units nor missing */
    bool is_comment, names_reading;
};

typedef JM_ARRAY(struct shape) shapes;

bool jm_cell_is_data(const char *cell)
{
    struct jm_stamp stamp;
    double value;
    const char *rest = jm_cell_any_number(cell, &value);
    return (rest && (!*rest || jm_unit_parse(rest).dimension != JM_UNIT_NONE)) ||
           (strpbrk(cell, "0123456789") && jm_stamp_parse(&(struct jm_calendar){0}, cell, &stamp));
}

int jm_layout_split_headings(struct jm_rows *rows, const char *text)
{
    const char *start = jm_skip_space(text);
    bool is_comment = *start == '#' && (start[1] != rows->separator || start[1] == ' ');
    return jm_rows_split(rows, is_comment ? start + 1 : text);
}

static int find_shape(struct shape *shape, struct jm_rows *rows, const char *text)
{
    struct jm_heading heading;
    int status = jm_layout_split_headings(rows, text);
    *shape = (struct shape){rows->starts.count, .is_comment = *jm_skip_space(text) == '#'};
    for (size_t i = 0; i < shape->width && status == 0; i++) {
        shape->filled = *jm_rows_cell(rows, i) ? i + 1 : shape->filled;
        shape->numbers += jm_cell_is_data(jm_rows_cell(rows, i));
    }
    /* Devices may be headed by their numbers, as in "time,0,1". */
    jm_heading_words(jm_rows_cell(rows, 0), heading.words, sizeof heading.words);
    if (shape->numbers + 1 == shape->width && shape->width > 2 &&
        !jm_words_have(heading.words, "#") && jm_heading_time_rank(heading.words) > 1)
        shape->numbers = 0;
    for (size_t i = 0; i < shape->width && status == 0 && shape->numbers == 0; i++) {
        jm_heading_read(&heading, jm_rows_cell(rows, i));
        shape->names_reading |=
            heading.measures != JM_UNIT_NONE || jm_heading_time_rank(heading.words) > 2;
        bool is_unit = jm_unit_parse(jm_rows_cell(rows, i)).dimension != JM_UNIT_NONE;
        shape->units += is_unit;
        shape->words += !is_unit && !jm_cell_is_missing(jm_rows_cell(rows, i));
    }
    return status;
}

static bool is_data(const struct shape *shape)
{
    return shape->numbers > 0 && !shape->is_comment;
}

/* The width at which most numbers lie. Returns how many do. */
static size_t find_width(const shapes *all, size_t *width)
{
    size_t most = 0;
    for (const struct shape *shape = all->at; shape < JM_END(*all); shape++) {
        size_t numbers = 0;
        for (const struct shape *other = shape; other < JM_END(*all) && is_data(shape); other++)
            numbers += is_data(other) && other->width == shape->width ? other->numbers : 0;
        *width = numbers > most ? shape->width : *width;
        most = numbers > most ? numbers : most;
    }
    return most;
}

/* How well a row would do as the headings of a row of data: 0 for not at all. */
static int fit_as_headings(const struct shape *shape, const struct shape *data, char separator)
{
    bool is_spaced = separator == ' ' || separator == JM_WIDE_SPACE;
    if (shape->numbers > 0)
        return 0;
    if (is_spaced ? shape->width == data->width
                  : shape->width >= data->filled && shape->filled <= 2 * data->width)
        return shape->names_reading ? 4 - shape->is_comment : shape->is_comment ? 0 : 2;
    /* Headings that are too few are still no title, and the rows will be refused. */
    return !is_spaced && shape->names_reading && shape->filled > 1 && !shape->is_comment;
}

/* Returns how well they fit. Of equals, the last before the first row of data is taken. */
static int find_headings(struct jm_layout *layout, const shapes *all)
{
    enum { MOST_ROWS_BETWEEN = 8 };
    int best = 0;
    for (size_t row = 0; row < all->count; row++) {
        if (!is_data(&all->at[row]) || all->at[row].width != layout->width)
            continue;
        layout->first_row = best == 0 && row < layout->first_row ? row : layout->first_row;
        for (size_t i = row; i-- > 0 && row - i <= MOST_ROWS_BETWEEN;) {
            const struct shape *shape = &all->at[i];
            int fit = fit_as_headings(shape, &all->at[row], layout->separator);
            /* A stray line of text among the rows is no heading. */
            if (fit <= best ||
                (!shape->names_reading && row > layout->first_row && i > layout->first_row))
                continue;
            bool is_of_units = i > 0 && shape->units + 1 >= shape->words && shape->units > 0 &&
                               fit_as_headings(shape - 1, &all->at[row], layout->separator) > 1 &&
                               shape[-1].filled >= shape->filled;
            best = fit;
            layout->headings = i - is_of_units;
            layout->units = is_of_units ? i : SIZE_MAX;
        }
    }
    return best;
}

/* Rows above the headings are data too if they are like those below, as in a log's cut-off tail. */
static void find_first_row(struct jm_layout *layout, const shapes *all)
{
    size_t below = (layout->units != SIZE_MAX ? layout->units : layout->headings) + 1, like = below;
    while (like + 1 < all->count && !is_data(&all->at[like]))
        like++;
    for (layout->first_row = 0; layout->first_row < layout->headings; layout->first_row++) {
        const struct shape *shape = &all->at[layout->first_row];
        if (is_data(shape) && shape->width == layout->width && shape->width > 1 &&
            shape->numbers == all->at[like].numbers)
            return;
    }
    layout->first_row = below;
}

/* Returns how much speaks for this separator, or an error. */
static int try_separator(struct jm_layout *layout, struct jm_rows *rows, const jm_strings *texts)
{
    shapes all = {0};
    int status = 0;
    *layout = (struct jm_layout){rows->separator, 0, SIZE_MAX, SIZE_MAX, SIZE_MAX};
    for (size_t i = 0, data = 0; i < texts->count && data < ROWS_TO_JUDGE_BY && status == 0; i++) {
        struct shape shape;
        bool is_repeated = i > 0 && strcmp(texts->at[i], texts->at[i - 1]) == 0;
        if (is_repeated)
            shape = all.at[i - 1];
        if (is_repeated || (status = find_shape(&shape, rows, texts->at[i])) == 0)
            status = JM_APPEND(all, shape);
        data += strpbrk(texts->at[i], "0123456789") && !shape.is_comment;
    }
    if (status == 0) {
        status = (int)find_width(&all, &layout->width);
        int fit = find_headings(layout, &all);
        if (fit > 0)
            find_first_row(layout, &all);
        /* Any separator finds one column, which a comma cuts in two if it is decimal. */
        status *= fit > 1 ? (layout->width > 1 ? 4 : 1) * fit : 1;
    }
    free(all.at);
    return status;
}

int jm_layout_find(struct jm_layout *layout, struct jm_rows *rows, const jm_strings *texts)
{
    /* Where the separator is a semicolon or a tab, commas may be decimal. */
    static const char separators[] = {'\t', ';', ',', '|', ' ', JM_WIDE_SPACE};
    size_t count = rows->format->headings ? 1 : sizeof separators;
    int best = 0;
    *layout = (struct jm_layout){0};
    for (size_t i = 0; i < count; i++) {
        struct jm_layout tried;
        rows->separator = separators[i];
        int score = try_separator(&tried, rows, texts);
        if (score < 0)
            return score;
        /* A later one must do clearly better, since a title can give it a number or two more. */
        if (score > best + best / 4) {
            *layout = tried;
            best = score;
        }
    }
    return 0;
}
