#include "cli/logs/interpretation.h"

#include "base/number.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

void jm_interpretation_free(struct jm_interpretation *interpretation)
{
    jm_preview_free(&interpretation->preview);
    jm_text_set_free(&interpretation->metrics);
    free(interpretation->filters.at);
    free(interpretation->keys.at);
    free(interpretation->values.at);
    free(interpretation->metric_columns.at);
    free(interpretation->metric_values.at);
}

const char *jm_column_heading(const struct jm_interpretation *interpretation, size_t column)
{
    return column < interpretation->preview.columns ? interpretation->preview.headings.at[column]
                                                    : "";
}

struct jm_column_list jm_column_list(const struct jm_interpretation *interpretation)
{
    const struct jm_preview *preview = &interpretation->preview;
    struct jm_column_list list;
    jm_format_into(list.text, sizeof list.text,
                   preview->has_headings ? "The columns in line %zu are: "
                                         : "It has no headings, and line %zu is: ",
                   preview->heading_line);
    for (size_t i = 0; i < preview->columns && i < 24; i++) {
        size_t length = strlen(list.text);
        jm_format_into(list.text + length, sizeof list.text - length, "%s%.40s", i > 0 ? ", " : "",
                       preview->has_headings ? preview->headings.at[i]
                                             : jm_preview_cell(preview, 0, i));
    }
    return list;
}

struct jm_argument jm_text_argument(const char *text)
{
    struct jm_argument argument;
    bool is_plain = *text;
    for (const char *at = text; *at; at++)
        is_plain &= jm_is_digit(*at) || (jm_lower(*at) >= 'a' && jm_lower(*at) <= 'z') ||
                    strchr("_-+./:", *at);
    jm_format_into(argument.text, sizeof argument.text, is_plain ? "%.*s" : "'%.*s'",
                   JM_HEADING_SIZE, text);
    for (char *at = argument.text + 1; *at && at[1]; at++)
        *at = (char)(strchr("',", *at) ? '?' : *at);
    return argument;
}

struct jm_argument jm_column_argument(const struct jm_interpretation *interpretation, size_t column)
{
    const char *heading = jm_column_heading(interpretation, column);
    struct jm_argument argument = jm_text_argument(heading);
    bool names_it = interpretation->preview.has_headings && !strpbrk(heading, "',=\n") &&
                    strlen(heading) < JM_HEADING_SIZE;
    for (size_t i = 0; i < interpretation->preview.columns; i++)
        names_it &=
            jm_heading_is(heading, i, jm_column_heading(interpretation, i)) == (i == column);
    if (!names_it)
        jm_format_into(argument.text, sizeof argument.text, "%zu", column + 1);
    return argument;
}

struct jm_argument jm_value_argument(const struct jm_interpretation *interpretation,
                                     const struct jm_value *value)
{
    return interpretation->metric != JM_NO_COLUMN
               ? jm_text_argument(value->name)
               : jm_column_argument(interpretation, value->column);
}

int jm_column_named(const struct jm_interpretation *interpretation, const char *name,
                    size_t *column)
{
    for (*column = 0; *column < interpretation->preview.columns; ++*column) {
        if (jm_heading_is(name, *column, jm_column_heading(interpretation, *column)))
            return 0;
    }
    return jm_fail(EINVAL, "%s has no column \"%s\". %s", interpretation->path, name,
                   jm_column_list(interpretation).text);
}

size_t jm_column_headed(const struct jm_interpretation *interpretation, const char *needed,
                        const char *allowed)
{
    for (size_t i = 0; i < interpretation->preview.columns; i++) {
        char words[JM_WORDS_SIZE];
        jm_heading_words(jm_column_heading(interpretation, i), words, sizeof words);
        if (jm_words_are(words, needed, allowed))
            return i;
    }
    return JM_NO_COLUMN;
}

bool jm_column_is_taken(const struct jm_interpretation *interpretation, size_t column)
{
    bool is_taken = column == interpretation->time.column || column == interpretation->time.date ||
                    column == interpretation->time.duration || column == interpretation->time.end ||
                    column == interpretation->time.end_date || column == interpretation->metric ||
                    column == interpretation->unit || column == interpretation->limit;
    for (size_t i = 0; i < interpretation->values.count; i++)
        is_taken |= interpretation->values.at[i].column == column;
    for (size_t i = 0; i < interpretation->metric_columns.count; i++)
        is_taken |= interpretation->metric_columns.at[i] == column;
    for (size_t i = 0; i < interpretation->keys.count; i++)
        is_taken |= interpretation->keys.at[i].column == column;
    return is_taken;
}

int jm_find_grouping(const struct jm_interpretation *interpretation, size_t column, char *grouping)
{
    const char *example = NULL;
    char decimal = interpretation->options->decimal;
    if (decimal)
        *grouping = decimal == ',' ? '.' : ',';
    else
        *grouping = jm_preview_grouping(&interpretation->preview, column, interpretation->separator,
                                        &example);
    if (*grouping != '?')
        return 0;
    bool is_comma = strchr(example, ',');
    return jm_refuse(interpretation,
                     "in \"%s\", the %s of \"%.40s\" may group thousands or be decimal. Give "
                     "--decimal %s if it groups thousands, or else --decimal %s",
                     jm_column_heading(interpretation, column), is_comma ? "comma" : "point",
                     example, is_comma ? "point" : "comma", is_comma ? "comma" : "point");
}

bool jm_filter_passes(const struct jm_filter_on_column *filter, const char *cell)
{
    return strcmp(filter->wanted, cell) == 0 ||
           (strpbrk(filter->wanted, "*?[") && fnmatch(filter->wanted, cell, 0) == 0);
}
