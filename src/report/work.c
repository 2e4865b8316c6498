#include "report/work.h"

#include "result/labels.h"

#include <string.h>

/* Only a plain word gets a plural. A symbol such as "GB" or "ns" stays as it is. */
static void add_plural(struct jm_text *text, const char *unit)
{
    size_t length = strlen(unit);
    bool is_word = length > 2 && strspn(unit, "abcdefghijklmnopqrstuvwxyz -_") == length &&
                   unit[length - 1] != 's';
    bool ends_in_y = is_word && unit[length - 1] == 'y' && !strchr("aeou", unit[length - 2]);
    bool takes_es = is_word && (unit[length - 1] == 'x' || strcmp(&unit[length - 2], "sh") == 0 ||
                                (length > 3 && strcmp(&unit[length - 3], "tch") == 0));
    jm_text_write(text, unit, length - ends_in_y);
    jm_text_add(text, ends_in_y ? "ies" : takes_es ? "es" : is_word ? "s" : "");
}

static struct jm_figure in_units(struct jm_figure figure, struct jm_text *unit)
{
    if (!isnan(figure.number))
        jm_figure_set_unit(&figure, jm_text_string(unit));
    jm_text_free(unit);
    return figure;
}

static struct jm_figure amount_figure(double amount, const char *unit)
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
        jm_layout_row(layout);
        jm_layout_text(layout, 2 * depth,
                       region == JM_TOP_LEVEL ? "total" : result->regions.at[region].name);
        jm_layout_figure(layout, amount_figure(work->amount, work->unit));
        jm_layout_figure(layout, result->channels.count > 0
                                     ? jm_figure_per_unit(each.joules, work->unit)
                                     : JM_NO_FIGURE);
        jm_layout_figure(layout, jm_figure_rate(each.per_second, work->unit));
        jm_layout_figure(layout,
                         jm_is_missing(grams) ? JM_NO_FIGURE : jm_figure_or_bound(grams, "g"));
        jm_layout_flags(layout, each.joules.flags);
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
    jm_layout_headings(&table.layout, headings, JM_COUNT_OF(headings));
    add_work(&table, JM_TOP_LEVEL, 0);
    int status = jm_result_walk(derived->result, add_region, &table);
    jm_page_table(page, "work", &table.layout);
    return status;
}
