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

static int parse_whole(const char *flag, const char *text, int least, int most, const char *meaning,
                       int *number)
{
    double value;
    if (!text)
        return jm_fail(EINVAL, "%s needs a value: %s", flag, meaning);
    if (!jm_parse_double(text, &value) || value != floor(value) || value < least || value > most)
        return jm_fail(EINVAL, "%s %s: give %s", flag, text, meaning);
    *number = (int)value;
    return 0;
}

/* For the flags whose value is the next word. */
static int take_valued(const char *flag, const char *value, struct cli_pcm_flags *flags)
{
    int steps = 0;
    if (flag[1] == 'm')
        return parse_whole(flag, value, -1, CLI_PCM_LAST_MEMORY_PROFILE,
                           "a memory profile from 0 to 4, or -1 for none", &flags->memory_profile);
    if (flag[1] == 'p')
        return parse_whole(flag, value, -1, CLI_PCM_LAST_PCU_PROFILE,
                           "a PCU profile from 0 to 8, or -1 for none", &flags->pcu_profile);
    int status =
        parse_whole(flag, value, 0, 255, "a band in units of 100 MHz, from 0 to 255", &steps);
    flags->band_hertz[flag[1] - 'a'] = 1e8 * steps;
    return status;
}

static int take_word(const char *word, struct cli_pcm_flags *flags)
{
    const char *value;
    if (match(word, "h") || strcmp(word, "--help") == 0) {
        flags->help = true;
    } else if (strcmp(word, "--version") == 0) {
        flags->version = true;
    } else if (match(word, "silent")) {
        flags->silent = true;
    } else if ((value = match(word, "csv"))) {
        flags->path = *value ? value : NULL;
    } else if ((value = match(word, "i"))) {
        /* pcm-power takes a bare -i, and goes on without end. */
        if (strchr(word, '=') && !jm_parse_u64(value, &flags->iterations))
            return jm_fail(EINVAL, "%s: give a whole number of intervals, such as -i=10", word);
    } else if (!jm_parse_double(word, &flags->delay)) {
        return jm_fail(
            EINVAL, "%s is neither a flag nor a delay. A program comes after --; see --help", word);
    } else if (!(flags->delay >= 0 && flags->delay < 1e9)) {
        return jm_fail(EINVAL, "the delay cannot be %s seconds", word);
    }
    return 0;
}

int cli_pcm_parse(char **words, struct cli_pcm_flags *flags)
{
    int status = 0;
    *flags = (struct cli_pcm_flags){.band_hertz = JM_DEFAULT_BANDS};
    for (; *words && strcmp(*words, "--") != 0 && status == 0; words++) {
        const char *word = *words;
        bool is_valued = word[0] == '-' && word[1] && strchr("mpabc", word[1]) && !word[2];
        status = is_valued ? take_valued(word, words[1], flags) : take_word(word, flags);
        words += is_valued && words[1];
    }
    if (status == 0 && *words && !words[1])
        return jm_fail(EINVAL, "a program must follow --");
    flags->program = status == 0 && *words ? words + 1 : NULL;
    if (flags->delay == 0 && !flags->program)
        flags->delay = 1;
    return status;
}
