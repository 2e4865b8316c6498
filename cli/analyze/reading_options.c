#include "cli/analyze/reading_options.h"

#include "base/number.h"
#include "cli/common/options.h"
#include "cli/logs/log.h"

#include <string.h>

int cli_take_units(void *field, struct cli_argument *argument)
{
    struct jm_log_options *options = field;
    const char *list = argument->text;
    do {
        char text[48];
        double factor = 1;
        jm_format_into(text, sizeof text, "%.*s", (int)strcspn(list, ","), list);
        const char *name = text + (*text == '-');
        name = jm_is_digit(*name) ? jm_scan_double(name, &factor) : name;
        struct jm_unit unit = jm_unit_parse(name ? name : "");
        if (!(factor * unit.scale > 1e-18 && factor * unit.scale < 1e18) ||
            (*text == '-' && unit.dimension == JM_UNIT_TIME))
            return jm_fail(
                EINVAL,
                "%s %s: give a unit of power, energy or time, such as mW, kWh, 15.3uJ or ms",
                argument->option, argument->text);
        options->units[unit.dimension] = factor * unit.scale;
        options->is_negated |= *text == '-';
        list += strcspn(list, ",");
    } while (*list++);
    return 0;
}

int cli_take_kind(void *field, struct cli_argument *argument)
{
    int choice = cli_choose(argument, CLI_VALUE_KINDS);
    if (choice >= 0)
        *(enum jm_value_kind *)field = (enum jm_value_kind)(JM_VALUE_POWER + choice);
    return choice < 0 ? choice : 0;
}

int cli_take_wrap(void *field, struct cli_argument *argument)
{
    if (jm_parse_double(argument->text, field) && *(double *)field > 0)
        return 0;
    return jm_fail(EINVAL, "%s %s: give the count at which the counter returns to 0",
                   argument->option, argument->text);
}

int cli_take_decimal(void *field, struct cli_argument *argument)
{
    const char *text = argument->text;
    bool is_comma = strcmp(text, "comma") == 0 || strcmp(text, ",") == 0;
    if (!is_comma && strcmp(text, "point") != 0 && strcmp(text, ".") != 0)
        return jm_fail(EINVAL, "%s %s: give point or comma", argument->option, text);
    *(char *)field = is_comma ? ',' : '.';
    return 0;
}
