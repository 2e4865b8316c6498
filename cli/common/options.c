#include "cli/common/options.h"

#include "base/number.h"
#include "result/labels.h"

#include <inttypes.h>
#include <string.h>

int cli_take_flag(void *field, struct cli_argument *argument)
{
    (void)argument;
    *(bool *)field = true;
    return 0;
}

int cli_take_text(void *field, struct cli_argument *argument)
{
    *(const char **)field = argument->text;
    return 0;
}

int cli_take_texts(void *field, struct cli_argument *argument)
{
    return jm_strings_add(field, strdup(argument->text));
}

int cli_take_seconds(void *field, struct cli_argument *argument)
{
    if (jm_parse_seconds(argument->text, field))
        return 0;
    return jm_fail(EINVAL, "%s %s: give a time above 0, such as 0.5, 100ms or 2m", argument->option,
                   argument->text);
}

int cli_parse_count(const struct cli_argument *argument, uint64_t least, uint64_t most,
                    uint64_t *count)
{
    if (jm_parse_u64(argument->text, count) && *count >= least && *count <= most)
        return 0;
    return most == UINT64_MAX
               ? jm_fail(EINVAL, "%s %s: give a whole number of at least %" PRIu64,
                         argument->option, argument->text, least)
               : jm_fail(EINVAL, "%s %s: give a whole number from %" PRIu64 " to %" PRIu64,
                         argument->option, argument->text, least, most);
}

int cli_take_count(void *field, struct cli_argument *argument)
{
    return cli_parse_count(argument, 1, UINT64_MAX, field);
}

int cli_take_top(void *field, struct cli_argument *argument)
{
    uint64_t count = SIZE_MAX;
    if (strcmp(argument->text, "all") != 0 && (!jm_parse_u64(argument->text, &count) || count == 0))
        return jm_fail(EINVAL, "%s %s: give a number above 0, or all", argument->option,
                       argument->text);
    *(size_t *)field = count;
    return 0;
}

int cli_choose(const struct cli_argument *argument, const char *choices)
{
    int place = 0;
    for (const char *word = choices; *word; place++) {
        size_t length = strcspn(word, " ");
        if (strlen(argument->text) == length && strncmp(word, argument->text, length) == 0)
            return place;
        word = jm_skip_space(word + length);
    }
    return jm_fail(EINVAL, "%s %s: give one of these: %s", argument->option, argument->text,
                   choices);
}

int cli_take_format(void *field, struct cli_argument *argument)
{
    static const char *const extensions[] = {".txt", ".md", ".md", ".json", ".csv", ".html"};
    int choice = cli_choose(argument, CLI_FORMATS);
    if (choice >= 0)
        *(const char **)field = extensions[choice];
    return choice < 0 ? choice : 0;
}

int cli_take_tag(void *field, struct cli_argument *argument)
{
    return jm_labels_parse_tag(field, "--tag ", argument->text);
}

int cli_take_carbon(void *field, struct cli_argument *argument)
{
    return jm_labels_parse_carbon(field, "--carbon ", argument->text);
}

int cli_take_pue(void *field, struct cli_argument *argument)
{
    return jm_labels_parse_pue(field, "--pue ", argument->text);
}

int cli_check_counters(struct cli_options *options)
{
    struct jm_counters_request *request = &options->counters;
    const char *rest = options->bands;
    if (rest && !request->list)
        request->list = "bands";
    for (int band = 0; band < JM_BANDS; band++) {
        double megahertz = NAN;
        if (rest && (!(rest = jm_scan_double(rest, &megahertz)) ||
                     *rest++ != (band + 1 < JM_BANDS ? ',' : '\0')))
            return jm_fail(EINVAL,
                           "--bands %s: give three frequencies in MHz, such as 1200,2000,4000",
                           options->bands);
        request->band_hertz[band] = 1e6 * megahertz;
    }
    return request->list ? jm_counters_check(request->list, request->band_hertz) : 0;
}

void cli_options_free(struct cli_options *options)
{
    jm_strings_free(&options->outputs);
    for (int i = 0; i < CLI_EXPORTS; i++)
        jm_strings_free(&options->exports[i]);
    jm_labels_free(&options->labels);
}
