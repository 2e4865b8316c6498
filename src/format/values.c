#include "format/values.h"

#include "base/number.h"

void jm_flags_write(struct jm_text *text, uint32_t flags, const char *quote, const char *between)
{
    const char *separator = "";
    for (size_t bit = 0; bit < JM_FLAGS; bit++) {
        if (flags & 1U << bit) {
            jm_text_printf(text, "%s%s%s%s", separator, quote, jm_flag_names[bit], quote);
            separator = between;
        }
    }
}

void jm_number_write(struct jm_text *text, double value)
{
    char digits[32];
    double again = NAN;
    for (int precision = 15; precision <= 17 && again != value; precision++) {
        jm_format_into(digits, sizeof digits, "%.*g", precision, value);
        jm_parse_double(digits, &again);
    }
    jm_text_add(text, digits);
}
