#include "report/sums.h"

#include "report/functions.h"
#include "result/labels.h"

#include <string.h>

/* Only a plain word gets a plural. A symbol such as "GB" or "ns" stays as it is. */
static void add_plural(struct jm_text *text, const char *unit)
{
    size_t length = strlen(unit);
    bool is_word = length > 2 && strspn(unit, "abcdefghijklmnopqrstuvwxyz -_") == length &&
                   unit[length - 1] != 's';
    bool ends_in_y = is_word && unit[length - 1] == 'y' && !strchr("aeou", unit[length - 2]);
    bool hisses = is_word && (unit[length - 1] == 'x' || strcmp(&unit[length - 2], "sh") == 0 ||
                              (length > 3 && strcmp(&unit[length - 3], "tch") == 0));
    jm_text_write(text, unit, length - ends_in_y);
    jm_text_add(text, ends_in_y ? "ies" : hisses ? "es" : is_word ? "s" : "");
}

static struct jm_figure in_units(struct jm_figure figure, struct jm_text *unit)
{
    if (!isnan(figure.number))
        jm_figure_set_unit(&figure, jm_text_string(unit));
    jm_text_free(unit);
    return figure;
}

struct jm_figure jm_figure_amount(double amount, const char *unit)
{
    struct jm_text text = {0};
    if (amount == 1)
        jm_text_add(&text, unit);
    else
        add_plural(&text, unit);
    return in_units(jm_figure_exact(amount, "units"), &text);
}

struct jm_figure jm_figure_per_unit(struct jm_quantity joules, const char *unit)
{
    struct jm_figure figure = jm_figure_or_bound(joules, "J");
    struct jm_text text = {0};
    jm_text_printf(&text, "%s/%s", figure.unit, unit);
    return in_units(figure, &text);
}

struct jm_figure jm_figure_rate(struct jm_quantity per_second, const char *unit)
{
    struct jm_text text = {0};
    add_plural(&text, unit);
    jm_text_add(&text, "/s");
    return in_units(jm_figure_or_bound(per_second, "units"), &text);
}

struct work_table {
    const struct jm_derived *derived;
    size_t depth;
    struct jm_layout layout;
};

static void add_work(struct work_table *table, uint32_t region, size_t depth)
{
    const struct jm_result *result = table->derived->result;
    const jm_work_amounts *all = jm_work_totals_of(&table->derived->work, region);
    struct jm_layout *layout = &table->layout;
    for (const struct jm_work_amount *work = all->at; work < JM_END(*all); work++) {
        struct jm_per_unit each = jm_per_unit_of(result, region, work->amount);
        struct jm_quantity grams = jm_carbon_grams(&result->labels, each.joules);
        struct jm_text flags = {0};
        jm_layout_row(layout);
        jm_layout_text(layout, 2 * depth,
                       region == JM_TOP_LEVEL ? "total" : result->regions.at[region].name);
        jm_layout_figure(layout, jm_figure_amount(work->amount, work->unit));
        jm_layout_figure(layout, result->channels.count > 0
                                     ? jm_figure_per_unit(each.joules, work->unit)
                                     : JM_NO_FIGURE);
        jm_layout_figure(layout, jm_figure_rate(each.per_second, work->unit));
        jm_layout_figure(layout,
                         jm_is_missing(grams) ? JM_NO_FIGURE : jm_figure_or_bound(grams, "g"));
        jm_flags_write(&flags, each.joules.flags, "", ", ");
        jm_layout_taking_text(layout, &flags);
    }
}

static int add_region(const struct jm_result_region *region, uint32_t depth, void *arg)
{
    struct work_table *table = arg;
    if (table->depth == 0 || depth < table->depth)
        add_work(table, (uint32_t)(region - table->derived->result->regions.at), depth + 1);
    return 0;
}

int jm_work_write(const struct jm_derived *derived, const struct jm_report_options *options,
                  struct jm_page *page)
{
    static const char *const headings[] = {"work", "amount",        "energy per unit",
                                           "rate", "CO2e per unit", "flags"};
    struct work_table table = {derived, .depth = options->depth};
    if (derived->work.whole.count == 0)
        return 0;
    for (size_t i = 0; i < JM_COUNT_OF(headings); i++)
        jm_layout_heading(&table.layout, headings[i]);
    add_work(&table, JM_TOP_LEVEL, 0);
    int status = jm_result_walk(derived->result, add_region, &table);
    jm_page_table(page, "work", &table.layout);
    return status;
}

void jm_name_sums_write(const struct jm_derived *derived, size_t top, struct jm_page *page)
{
    static const char *const headings[] = {"sum by name", "places", "calls",
                                           "time",        "energy", "flags"};
    const jm_name_sums *sums = &derived->name_sums;
    struct jm_layout layout = {0};
    struct jm_text rest = {0};
    top = jm_functions_top(page, top);
    for (size_t i = 0; i < JM_COUNT_OF(headings) && sums->count > 0; i++)
        jm_layout_heading(&layout, headings[i]);
    for (size_t i = 0; i < sums->count && i < top; i++) {
        const struct jm_name_sum *sum = &sums->at[i];
        struct jm_quantity energy = jm_result_total_of(derived->result, sum->energy, JM_SHARE);
        struct jm_text flags = {0};
        jm_layout_row(&layout);
        jm_layout_text(&layout, 0, sum->name);
        jm_layout_figure(&layout, jm_figure_count(sum->places));
        jm_layout_figure(&layout, jm_figure_count(sum->calls));
        jm_layout_figure(&layout, jm_figure_exact(sum->seconds, "s"));
        jm_layout_figure(&layout,
                         jm_is_missing(energy) ? JM_NO_FIGURE : jm_figure_or_bound(energy, "J"));
        jm_flags_write(&flags, energy.flags, "", ", ");
        jm_layout_taking_text(&layout, &flags);
    }
    jm_page_table(page, "sums", &layout);
    if (sums->count > top) {
        jm_text_printf(&rest, "%zu more names took less time. `--top all` shows every row.",
                       sums->count - top);
        jm_page_note(page, JM_NOTE_PLAIN, &rest);
    }
}

void jm_idle_explain(const struct jm_derived *derived, struct jm_page *page)
{
    enum { MOST_NAMED = 4 };
    struct jm_text note = {0};
    size_t count = 0;
    for (size_t c = 0; derived->idle && c < derived->result->channels.count; c++) {
        const struct jm_idle *idle = &derived->idle[c];
        if (jm_is_missing(idle->watts) || count++ >= MOST_NAMED)
            continue;
        jm_text_add(&note, count > 1 ? ", " : "Idle power is ");
        jm_figure_write(&note, jm_figure_of(idle->watts, "W"));
        jm_text_printf(&note, " on %s (%s)", derived->result->channels.at[c].name, idle->when);
    }
    if (count == 0)
        return;
    jm_text_add(&note, count > MOST_NAMED ? ", and so on." : ".");
    jm_page_note(page, JM_NOTE_PLAIN, &note);
}

void jm_labels_explain(const struct jm_result *result, struct jm_page *page)
{
    const struct jm_labels *labels = &result->labels;
    struct jm_date_text date = jm_date_text(result->date);
    struct jm_text note = {0};
    if (labels->has_carbon) {
        jm_text_printf(&note, "CO2e is worked out from the %s energy, with your %g g/kWh",
                       jm_result_is_estimated(result) ? "estimated" : "measured",
                       labels->grams_per_kwh);
        jm_text_printf(&note, labels->pue > 0 ? " and PUE of %g." : ".", labels->pue);
        if (!jm_result_is_estimated(result))
            jm_text_add(&note, " It leaves out the devices that no sensor covers.");
        jm_page_note(page, JM_NOTE_PLAIN, &note);
    }
    if (labels->tags.count == 0)
        return;
    for (const struct jm_tag *tag = labels->tags.at; tag < JM_END(labels->tags); tag++)
        jm_text_printf(&note, "%s%s=%s", note.length > 0 ? ", " : "Tags: ", tag->key, tag->value);
    jm_text_printf(&note, *date.text ? ". Measured at %s." : ".", date.text);
    jm_page_note(page, JM_NOTE_PLAIN, &note);
}
