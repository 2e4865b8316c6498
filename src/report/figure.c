#include "report/figure.h"

#include "base/array.h"
#include "base/number.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <string.h>

/* The significant digits of a figure that has no ±, and the most for one whose ± is tiny. */
enum { EXACT_DIGITS = 4, MOST_DIGITS = 6 };

struct scale {
    const char *base, *unit;
    double size, from; /* it is used for values of at least `from` */
};

/* Each base's scales ascend. There are no minutes, since 1.50 min is too easily read as 1:50. */
/* clang-format off */
static const struct scale scales[] = {
    {"s", "ns", 1e-9, 0}, {"s", "µs", 1e-6, 1e-6}, {"s", "ms", 1e-3, 1e-3}, {"s", "s", 1, 1},
    {"s", "h", 3600, 7200},
    {"J", "nJ", 1e-9, 0}, {"J", "µJ", 1e-6, 1e-6}, {"J", "mJ", 1e-3, 1e-3}, {"J", "J", 1, 1},
    {"J", "kJ", 1e3, 1e4}, {"J", "kWh", 3.6e6, 3.6e6}, {"J", "MWh", 3.6e9, 3.6e10},
    {"W", "mW", 1e-3, 0}, {"W", "W", 1, 1}, {"W", "kW", 1e3, 1e4},
    {"Hz", "MHz", 1e6, 0}, {"Hz", "GHz", 1e9, 1e9},
    {"B", "B", 1, 0}, {"B", "KiB", 0x1p10, 0x1p10}, {"B", "MiB", 0x1p20, 0x1p20},
    {"B", "GiB", 0x1p30, 0x1p30},
    {"g", "µg", 1e-6, 0}, {"g", "mg", 1e-3, 1e-3}, {"g", "g", 1, 1}, {"g", "kg", 1e3, 1e3},
};
/* clang-format on */

static struct scale choose_scale(const char *base, double magnitude)
{
    struct scale chosen = {base, base, 1, 0};
    for (size_t i = 0; i < JM_COUNT_OF(scales) && magnitude > 0; i++) {
        if (strcmp(scales[i].base, base) == 0 && magnitude >= scales[i].from * (1 - 5e-5))
            chosen = scales[i];
    }
    return chosen;
}

/* The decimals that show `digits` significant ones, once rounded. */
static int decimals_for(double magnitude, int digits)
{
    if (!(magnitude > 0))
        return 0;
    double rounded = magnitude * (1 + 0.5 * pow(10, -digits));
    return (int)jm_clamp(digits - 1 - floor(log10(rounded)), 0, 12);
}

static void write_fixed(char *text, size_t size, const char *prefix, double value, int decimals)
{
    if (fabs(value) >= 1e21)
        jm_format_into(text, size, "%s%.3e", prefix, value);
    else
        jm_format_into(text, size, "%s%.*f", prefix, decimals, value);
}

void jm_figure_set_unit(struct jm_figure *figure, const char *unit)
{
    size_t length = strnlen(unit, sizeof figure->unit - 1);
    while (length > 0 && (unit[length] & 0xC0) == 0x80)
        length--;
    memcpy(figure->unit, unit, length);
    figure->unit[length] = '\0';
}

static struct jm_figure figure_on(struct jm_quantity quantity, struct scale scale)
{
    if (!isfinite(quantity.value))
        return (struct jm_figure){.value = "n/a", .number = NAN};
    struct jm_figure figure = {.number = quantity.value};
    quantity = jm_quantity_widened(quantity);
    double error = quantity.uncertainty > 0 ? quantity.uncertainty : 0;
    double value = quantity.value / scale.size;
    int decimals = decimals_for(fabs(value), EXACT_DIGITS);
    if (error > 0) {
        error /= scale.size;
        decimals = decimals_for(error, 2);
        if (decimals > decimals_for(jm_max(fabs(value), error), MOST_DIGITS))
            decimals = decimals_for(jm_max(fabs(value), error), MOST_DIGITS);
        write_fixed(figure.error, sizeof figure.error, "± ", jm_max(error, pow(10, -decimals)),
                    decimals);
    } else if (strcmp(scale.unit, "s") == 0 && decimals < 2 && value != 0) {
        decimals = 2;
    } else if (scale.size == 1 && value == floor(value) && !strchr("sJW", scale.unit[0])) {
        decimals = 0;
    }
    write_fixed(figure.value, sizeof figure.value, "", value, decimals);
    if (error == 0 && value != 0 && fabs(value) < 1e-9)
        jm_format_into(figure.value, sizeof figure.value, "%.3e", value);
    jm_figure_set_unit(&figure, scale.unit);
    return figure;
}

struct jm_figure jm_figure_of(struct jm_quantity quantity, const char *unit)
{
    return figure_on(quantity,
                     choose_scale(unit, fmax(fabs(quantity.value), quantity.uncertainty)));
}

struct jm_figure jm_figure_in(struct jm_quantity quantity, const char *unit)
{
    for (size_t i = 0; i < JM_COUNT_OF(scales); i++) {
        if (strcmp(scales[i].unit, unit) == 0)
            return figure_on(quantity, scales[i]);
    }
    return jm_figure_of(quantity, unit);
}

struct jm_figure jm_figure_exact(double value, const char *unit)
{
    return jm_figure_of(jm_exactly(value), unit);
}

bool jm_is_noise(struct jm_quantity quantity)
{
    return quantity.uncertainty > 0 && quantity.uncertainty >= 0.95 * quantity.value;
}

struct jm_figure jm_figure_or_bound(struct jm_quantity quantity, const char *unit)
{
    double bound =
        (jm_max(quantity.value, 0) + quantity.uncertainty) * (1 + jm_model_error(quantity.flags));
    if (!jm_is_noise(quantity) || !isfinite(bound))
        return jm_figure_of(quantity, unit);
    struct jm_figure figure = {.number = quantity.value};
    struct scale scale = choose_scale(unit, bound);
    int decimals = decimals_for(bound / scale.size, 2);
    double step = pow(10, -decimals);
    write_fixed(figure.value, sizeof figure.value, "< ", ceil(bound / scale.size / step) * step,
                decimals);
    jm_figure_set_unit(&figure, scale.unit);
    return figure;
}

struct jm_figure jm_figure_count(uint64_t count)
{
    struct jm_figure figure = {.number = (double)count};
    jm_format_into(figure.value, sizeof figure.value, "%" PRIu64, count);
    return figure;
}

struct jm_figure jm_figure_percent(double part, double whole)
{
    if (!isfinite(part / whole))
        return (struct jm_figure){.value = "n/a", .number = NAN};
    struct jm_figure figure = {.unit = "%", .number = part / whole};
    write_fixed(figure.value, sizeof figure.value, "", 100 * part / whole, 1);
    return figure;
}

void jm_figure_write(struct jm_text *text, struct jm_figure figure)
{
    jm_text_printf(text, "%s%s%s%s", figure.value, figure.error[0] ? " " : "", figure.error,
                   figure.unit[0] ? " " : "");
    jm_utf8_add_printable(text, figure.unit);
}
