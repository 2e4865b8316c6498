/* What people type into options and variables. Each parser gets the same text. */
#include "fuzz.h"

#include "api/output_path.h"
#include "base/number.h"
#include "base/perf.h"
#include "base/utf8.h"
#include "cli/bench/words.h"
#include "cli/pcm_power/flags.h"
#include "report/columns.h"
#include "sources/selection.h"

#include <string.h>

/* The fast way of reading a number must give what the C library does. */
static void read_number(const char *text)
{
    double ours;
    if (jm_parse_double(text, &ours) && ours != strtod(text, NULL))
        abort();
}

static void read_command_line(const char *text)
{
    jm_strings words = {0};
    struct cli_pcm_flags flags;
    bool wants_shell = false;
    if (cli_split_words(text, &words, &wants_shell) == 0 && JM_APPEND(words, NULL) == 0)
        cli_pcm_parse(words.at, &flags);
    jm_strings_free(&words);
    free(cli_substitute(text, "n", "{n}"));
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    char *text = strndup((const char *)bytes, length);
    struct jm_text printable = {0};
    struct jm_sensor sensor;
    struct jm_stamp stamp;
    jm_cpus cpus = {0};
    double seconds;
    if (!text)
        abort();
    read_number(text);
    read_command_line(text);
    jm_parse_seconds(text, &seconds);
    jm_sensor_parse(text, &sensor);
    jm_stamp_parse(&(struct jm_calendar){0}, text, &stamp);
    jm_selection_kinds(text);
    jm_columns_check(text);
    jm_counters_check(text, (const double[]){NAN, NAN, NAN});
    jm_cpus_parse(text, &cpus);
    jm_utf8_add_printable(&printable, text);
    jm_utf8_width(jm_text_string(&printable));
    free(jm_path_expand(text));
    jm_text_free(&printable);
    free(cpus.at);
    free(text);
    return 0;
}
