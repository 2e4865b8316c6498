#include "cli/common/abbreviations.h"

#include "base/array.h"
#include "base/number.h"

#include <string.h>

/*
 * The long options that each release added, with the oldest release first. A released line never
 * changes. An option that is in no line is newer than all of these.
 */
static const struct {
    const char *command, *names;
    const char *meaning; /* if that is not the name itself */
} ADDED[] = {
    /* In 0.1 all three --export-* were other names for --output, so what they share was too. */
    {"bench", "export-", "output"},

    /* 0.1 */
    {"run", "output quiet require channels watts-per-core columns series every counters bands help",
     NULL},
    {"sensors", "output require channels record udev-rule help", NULL},
    {"bench",
     "warmup runs min-runs max-runs time setup prepare conclude cleanup parameter-scan "
     "parameter-step-size parameter-list shell ignore-failure command-name show-output "
     "fail-above metric waveform output export-json export-csv export-markdown quiet "
     "require channels watts-per-core help",
     NULL},
    {"watch",
     "interval count output format unix-time quiet counters bands require channels "
     "watts-per-core help",
     NULL},
    {"analyze",
     "marks sensor column interval waveform waveform-of output quiet columns series help", NULL},
    {"report", "fail-above metric output quiet columns help", NULL},

    /* 0.2 */
    {"run", "region estimate format depth top tag carbon pue", NULL},
    {"profile",
     "by pid rate no-stacks channels require estimate watts-per-core counters bands "
     "output format every quiet columns depth top tag carbon pue series help",
     NULL},
    {"bench",
     "reference reference-name input format time-unit sort style depth tag carbon pue estimate",
     NULL},
    {"watch", "estimate", NULL},
    {"analyze",
     "trace-gpus trace-start time duration sum unit kind wrap device turns where "
     "decimal format depth top tag carbon pue",
     NULL},
    {"report", "merge before after noise format depth top tag carbon pue", NULL},
};

size_t cli_abbreviation_expand(const char *command, const char *word, size_t length,
                               const char **name)
{
    for (size_t i = 0; i < JM_COUNT_OF(ADDED); i++) {
        size_t matches = 0;
        if (strcmp(ADDED[i].command, command) != 0)
            continue;
        for (const char *at = ADDED[i].names; *at; at = jm_skip_space(at + strcspn(at, " "))) {
            if (length > strcspn(at, " ") || strncmp(at, word, length) != 0)
                continue;
            *name = ADDED[i].meaning ? ADDED[i].meaning : at;
            matches++;
        }
        if (matches > 0)
            return matches == 1 && length > 0 ? strcspn(*name, " ") : 0;
    }
    return 0;
}
