/* The command line of Intel's pcm-power, which getopt cannot read. */
#ifndef JM_CLI_PCM_POWER_FLAGS_H
#define JM_CLI_PCM_POWER_FLAGS_H

#include "cli/common/options.h"

struct cli_pcm_flags {
    double delay;        /* 0 to read once, when the program ends */
    uint64_t iterations; /* 0 for no end */
    int memory_profile, pcu_profile;
    double band_hertz[JM_BANDS];
    const char *path; /* NULL for stdout */
    char **program;   /* NULL for none */
    bool help, version, silent;
};

/* A flag with a letter has its value in the next word. One with a name may have it after a '='. */
extern const struct cli_option cli_pcm_options[];

int cli_pcm_parse(char **words, struct cli_pcm_flags *flags);

#endif
