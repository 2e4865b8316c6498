#include "report/counters.h"

#include "base/number.h"

#include <stdlib.h>
#include <string.h>

typedef const struct jm_result_counter *counter_ref;

static struct jm_figure figure_of(const struct jm_result_counter *counter)
{
    if (isnan(counter->value) ||
        (*counter->unit && strcmp(counter->unit, "%") != 0 && strcmp(counter->unit, "cores") != 0 &&
         strcmp(counter->unit, "°C") != 0))
        return jm_figure_exact(counter->value, counter->unit);
    struct jm_figure figure = {.number = counter->value};
    jm_format_into(figure.value, sizeof figure.value, "%.*f",
                   !*counter->unit || strcmp(counter->unit, "°C") == 0 ? 0 : 2, counter->value);
    jm_format_into(figure.unit, sizeof figure.unit, "%s", counter->unit);
    return figure;
}

/* "" for a whole device; else such as "channel  rank ". */
static void pattern_of(counter_ref counter, char pattern[48])
{
    size_t length = 3;
    memcpy(pattern, counter->device, length);
    for (const char *letter = counter->part; *letter; letter++) {
        if (!jm_is_digit(*letter))
            pattern[length++] = *letter;
    }
    pattern[length] = '\0';
}

static bool same_pattern(counter_ref a, counter_ref b)
{
    char first[48], second[48];
    pattern_of(a, first);
    pattern_of(b, second);
    return strcmp(first, second) == 0;
}

static bool same_name(counter_ref a, counter_ref b)
{
    return strcmp(a->name, b->name) == 0;
}

static bool same_place(counter_ref a, counter_ref b)
{
    return strcmp(a->part, b->part) == 0 && strcmp(a->device, b->device) == 0;
}

typedef JM_ARRAY(counter_ref) counter_refs;

/* The first counter of each kind that `same` tells apart, among those with a value. */
static int list_distinct(const jm_result_counters *counters, counter_ref like,
                         bool (*same)(counter_ref, counter_ref), counter_refs *list)
{
    for (counter_ref counter = counters->at; counter < JM_END(*counters); counter++) {
        bool skipped = isnan(counter->value) || (like && !same_pattern(counter, like));
        for (size_t i = list->count; i-- > 0 && !skipped;)
            skipped = same(list->at[i], counter);
        if (!skipped && JM_APPEND(*list, counter) != 0)
            return -ENOMEM;
    }
    return 0;
}

static void add_cell(struct jm_layout *layout, const jm_result_counters *counters,
                     counter_ref place, counter_ref name)
{
    counter_ref found = jm_result_counters_find(counters, place->device, place->part, name->name);
    jm_layout_figure(layout, found ? figure_of(found) : jm_figure_exact(NAN, ""));
}

/*
 * Whole devices have many figures and stand side by side. Their parts have few, and stand in rows.
 */
static void write_table(const jm_result_counters *counters, counter_ref like, struct jm_page *page)
{
    counter_refs places = {0}, names = {0};
    struct jm_layout layout = {0};
    bool by_name = !*like->part;
    const counter_refs *rows = by_name ? &names : &places, *columns = by_name ? &places : &names;
    page->out->failed |= list_distinct(counters, like, same_place, &places) != 0 ||
                         list_distinct(counters, like, same_name, &names) != 0;
    jm_layout_heading(&layout, "");
    jm_layout_heading(&layout, "");
    for (size_t c = 0; c < columns->count; c++)
        jm_layout_heading(&layout, by_name ? columns->at[c]->device : columns->at[c]->name);
    for (size_t r = 0; r < rows->count; r++) {
        counter_ref row = rows->at[r];
        bool repeats =
            r > 0 && strcmp(by_name ? row->group : row->device,
                            by_name ? rows->at[r - 1]->group : rows->at[r - 1]->device) == 0;
        jm_layout_row(&layout);
        jm_layout_text(&layout, 0, repeats ? "" : by_name ? row->group : row->device);
        jm_layout_text(&layout, 0, by_name ? row->name : row->part);
        for (size_t c = 0; c < columns->count; c++)
            add_cell(&layout, counters, by_name ? columns->at[c] : row,
                     by_name ? row : columns->at[c]);
    }
    jm_page_table(page, "counters", &layout);
    free(places.at);
    free(names.at);
}

void jm_counters_write(const jm_result_counters *counters, struct jm_page *page)
{
    counter_refs patterns = {0};
    page->out->failed |= list_distinct(counters, NULL, same_pattern, &patterns) != 0;
    for (int parts = 0; parts < 2; parts++) {
        for (size_t i = 0; i < patterns.count; i++) {
            if ((*patterns.at[i]->part != '\0') == parts)
                write_table(counters, patterns.at[i], page);
        }
    }
    free(patterns.at);
}

static bool same_reason(counter_ref a, counter_ref b)
{
    return a->state == b->state && strcmp(a->reason, b->reason) == 0;
}

/* A part that has no value is named, and otherwise the counter. */
static void explain_one(const jm_result_counters *counters, counter_ref first, struct jm_page *page)
{
    enum { MOST_PARTS = 6 };
    struct jm_text note = {0};
    size_t named = 0;
    jm_text_printf(&note, "%s, since %s:",
                   first->state == JM_COUNTER_UNSUPPORTED ? "Unsupported" : "Not measured",
                   first->reason);
    for (counter_ref counter = first; counter < JM_END(*counters); counter++) {
        bool skipped = !same_reason(counter, first), by_part = *counter->part != '\0';
        for (counter_ref earlier = first; earlier < counter && !skipped; earlier++)
            skipped =
                same_reason(earlier, first) && (by_part ? same_place : same_name)(earlier, counter);
        if (skipped || (named++ >= MOST_PARTS && by_part))
            continue;
        jm_text_printf(&note, "%s %s%s%s", named > 1 ? "," : "",
                       by_part ? counter->device : counter->name, by_part ? " " : "",
                       counter->part);
    }
    jm_text_add(&note, named > MOST_PARTS && *first->part ? ", and more." : ".");
    jm_page_note(page, JM_NOTE_WARNING, &note);
}

void jm_counters_explain(const jm_result_counters *counters, bool all, struct jm_page *page)
{
    double counted = 1;
    for (counter_ref counter = counters->at; counter < JM_END(*counters); counter++) {
        bool skipped = !isnan(counter->value) || (!all && counter->state == JM_COUNTER_OPEN);
        for (counter_ref earlier = counters->at; earlier < counter && !skipped; earlier++)
            skipped = same_reason(earlier, counter);
        if (!skipped)
            explain_one(counters, counter, page);
        counted = fmin(counted, counter->counted);
    }
    if (counted < 0.99) {
        struct jm_text note = {0};
        jm_text_printf(&note,
                       "There were more events than hardware counters, so they took turns, and "
                       "some were counted for only %.0f %% of the time. Their counts are scaled up "
                       "to the whole time. Ask for fewer groups to avoid that.",
                       100 * counted);
        jm_page_note(page, JM_NOTE_WARNING, &note);
    }
}
