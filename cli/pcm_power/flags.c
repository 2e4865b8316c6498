#include "cli/pcm_power/flags.h"

#include "base/number.h"
#include "cli/pcm_power/lines.h"

#include <math.h>
#include <string.h>

/* Matches "-name" and "/name", alone or with "=value". Returns the value, "" for none, or NULL. */
static const char *match(const char *word, const char *name)
{
    if ((*word != '-' && *word != '/') || !jm_starts_with(word + 1, name))
        return NULL;
    const char *rest = word + 1 + strlen(name);
    return !*rest ? rest : *rest == '=' ? rest + 1 : NULL;
}

static int parse_whole(const struct cli_argument *argument, int least, int most,
                       const char *meaning, int *number)
{
    const char *flag = argument->option, *text = argument->text;
    double value;
    if (!text)
        return jm_fail(EINVAL, "%s needs a value: %s", flag, meaning);
    if (!jm_parse_double(text, &value) || value != floor(value) || value < least || value > most)
        return jm_fail(EINVAL, "%s %s: give %s", flag, text, meaning);
    *number = (int)value;
    return 0;
}

static int take_memory_profile(void *profile, struct cli_argument *argument)
{
    return parse_whole(argument, -1, CLI_PCM_LAST_MEMORY_PROFILE,
                       "a memory profile from 0 to 4, or -1 for none", profile);
}

static int take_pcu_profile(void *profile, struct cli_argument *argument)
{
    return parse_whole(argument, -1, CLI_PCM_LAST_PCU_PROFILE,
                       "a PCU profile from 0 to 8, or -1 for none", profile);
}

static int take_band(void *hertz, struct cli_argument *argument)
{
    int steps = 0;
    int status = parse_whole(argument, 0, 255, "a band in units of 100 MHz, from 0 to 255", &steps);
    *(double *)hertz = 1e8 * steps;
    return status;
}

static int take_path(void *path, struct cli_argument *argument)
{
    *(const char **)path = *argument->text ? argument->text : NULL;
    return 0;
}

static int take_iterations(void *iterations, struct cli_argument *argument)
{
    /* pcm-power takes a bare -i, and goes on without end. */
    if (!strchr(argument->option, '=') || jm_parse_u64(argument->text, iterations))
        return 0;
    return jm_fail(EINVAL, "%s: give a whole number of intervals, such as -i=10", argument->option);
}

#define FIELD(name) .field = offsetof(struct cli_pcm_flags, name)

const struct cli_option cli_pcm_options[] = {
    {"i", 0, "N", "Stop after N intervals.", take_iterations, FIELD(iterations)},
    {NULL, 'm', "PROFILE",
     "What to show of the memory:\n0 to 3: how long ranks 0-1, 2-3, 4-5 or 6-7 are powered down "
     "(CKE off)\n4: self-refresh\n-1: nothing\nThe default is 0.",
     take_memory_profile, FIELD(memory_profile)},
    {NULL, 'p', "PROFILE",
     "What to show of the processor's power control unit:\n0: frequency bands (the default)\n1: "
     "the cores' C-states\n2: PROCHOT and the thermal limit\n3: the thermal, power and current "
     "limits\n4: the OS, power and current limits\n5: frequency transitions\n6: the package's "
     "C-states\n7: the reasons for uncore transitions\n8: uncore transitions to a lower "
     "frequency\n-1: nothing",
     take_pcu_profile, FIELD(pcu_profile)},
    {NULL, 'a', "BAND",
     "The first frequency band's threshold, in units of 100 MHz. The default is 12.", take_band,
     FIELD(band_hertz[0])},
    {NULL, 'b', "BAND", "The second band's. The default is 20.", take_band, FIELD(band_hertz[1])},
    {NULL, 'c', "BAND", "The third band's. The default is 40.", take_band, FIELD(band_hertz[2])},
    {"csv", 0, "FILE",
     "Write the same lines to FILE. They are not CSV: for that, use `joulemark watch --counters`.",
     take_path, FIELD(path)},
    {"silent", 0, NULL, "Print no banner.", cli_take_flag, FIELD(silent)},
    {0},
};

/* Takes the word in `argument->option`, and the next one too if that is its value. */
static int take_word(struct cli_argument *argument, struct cli_pcm_flags *flags)
{
    const char *word = argument->option;
    CLI_FOR_EACH_OPTION (option, cli_pcm_options) {
        bool is_letter = option->letter && word[0] == '-' && word[1] == option->letter && !word[2];
        argument->text = is_letter      ? *argument->rest
                         : option->name ? match(word, option->name)
                                        : NULL;
        argument->rest += is_letter && argument->text;
        if (is_letter || argument->text)
            return option->take((char *)flags + option->field, argument);
    }
    if (match(word, "h") || strcmp(word, "--help") == 0) {
        flags->help = true;
    } else if (strcmp(word, "--version") == 0) {
        flags->version = true;
    } else if (!jm_parse_double(word, &flags->delay)) {
        return jm_fail(
            EINVAL, "%s is neither a flag nor a delay. A program comes after --; see --help", word);
    } else if (!(flags->delay >= 0 && flags->delay < 1e9)) {
        return jm_fail(EINVAL, "the delay cannot be %s seconds: give a number from 0, such as 0.5",
                       word);
    }
    return 0;
}

int cli_pcm_parse(char **words, struct cli_pcm_flags *flags)
{
    int status = 0;
    *flags = (struct cli_pcm_flags){.band_hertz = JM_DEFAULT_BANDS};
    while (*words && strcmp(*words, "--") != 0 && status == 0) {
        struct cli_argument argument = {*words, NULL, words + 1};
        status = take_word(&argument, flags);
        words = argument.rest;
    }
    if (status == 0 && *words && !words[1])
        return jm_fail(EINVAL, "a program must follow --");
    flags->program = status == 0 && *words ? words + 1 : NULL;
    if (flags->delay == 0 && !flags->program)
        flags->delay = 1;
    return status;
}
