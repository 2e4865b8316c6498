#include "cli/logs/interpretation.h"

#include "base/number.h"

#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

void jm_interpretation_free(struct jm_interpretation *reading)
{
    jm_preview_free(&reading->preview);
    jm_text_set_free(&reading->metrics);
    free(reading->filters.at);
    free(reading->keys.at);
    free(reading->values.at);
    free(reading->metric_columns.at);
    free(reading->metric_values.at);
}

int jm_refuse(const struct jm_interpretation *reading, const char *format, ...)
{
    struct jm_text what = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&what, format, args);
    va_end(args);
    int status = what.failed ? jm_out_of_memory()
                             : jm_fail(EINVAL, "%s: %s", reading->path, jm_text_string(&what));
    jm_text_free(&what);
    return status;
}

const char *jm_column_heading(const struct jm_interpretation *reading, size_t column)
{
    return column < reading->preview.columns ? reading->preview.headings.at[column] : "";
}

struct jm_column_list jm_column_list(const struct jm_interpretation *reading)
{
    const struct jm_preview *preview = &reading->preview;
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

struct jm_argument jm_column_argument(const struct jm_interpretation *reading, size_t column)
{
    const char *heading = jm_column_heading(reading, column);
    struct jm_argument argument = jm_text_argument(heading);
    bool names_it = reading->preview.has_headings && !strpbrk(heading, "',=\n") &&
                    strlen(heading) < JM_HEADING_SIZE;
    for (size_t i = 0; i < reading->preview.columns; i++)
        names_it &= jm_heading_is(heading, i, jm_column_heading(reading, i)) == (i == column);
    if (!names_it)
        jm_format_into(argument.text, sizeof argument.text, "%zu", column + 1);
    return argument;
}

struct jm_argument jm_value_argument(const struct jm_interpretation *reading,
                                     const struct jm_value *value)
{
    return reading->metric != JM_NO_COLUMN ? jm_text_argument(value->name)
                                           : jm_column_argument(reading, value->column);
}

int jm_column_named(const struct jm_interpretation *reading, const char *name, size_t *column)
{
    for (*column = 0; *column < reading->preview.columns; ++*column) {
        if (jm_heading_is(name, *column, jm_column_heading(reading, *column)))
            return 0;
    }
    return jm_fail(EINVAL, "%s has no column \"%s\". %s", reading->path, name,
                   jm_column_list(reading).text);
}

bool jm_column_is_taken(const struct jm_interpretation *reading, size_t column)
{
    bool is_taken = column == reading->time.column || column == reading->time.date ||
                    column == reading->time.duration || column == reading->metric ||
                    column == reading->unit || column == reading->limit;
    for (size_t i = 0; i < reading->values.count; i++)
        is_taken |= reading->values.at[i].column == column;
    for (size_t i = 0; i < reading->metric_columns.count; i++)
        is_taken |= reading->metric_columns.at[i] == column;
    for (size_t i = 0; i < reading->keys.count; i++)
        is_taken |= reading->keys.at[i].column == column;
    return is_taken;
}

int jm_find_grouping(const struct jm_interpretation *reading, size_t column, char *grouping)
{
    const char *example = NULL;
    char decimal = reading->options->decimal;
    if (decimal)
        *grouping = decimal == ',' ? '.' : ',';
    else
        *grouping = jm_preview_grouping(&reading->preview, column, reading->separator, &example);
    if (*grouping != '?')
        return 0;
    bool is_comma = strchr(example, ',');
    return jm_refuse(reading,
                     "in \"%s\", the %s of \"%.40s\" may group thousands or be decimal. Give "
                     "--decimal %s if it groups thousands, or else --decimal %s",
                     jm_column_heading(reading, column), is_comma ? "comma" : "point", example,
                     is_comma ? "point" : "comma", is_comma ? "comma" : "point");
}

bool jm_filter_passes(const struct jm_filter_on_column *filter, const char *cell)
{
    return strcmp(filter->wanted, cell) == 0 ||
           (strpbrk(filter->wanted, "*?[") && fnmatch(filter->wanted, cell, 0) == 0);
}
