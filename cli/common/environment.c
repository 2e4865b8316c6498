#include "cli/common/environment.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int cli_environment_set(cli_environment *environment, const char *name, const char *value)
{
    if (!value)
        return 0;
    cli_environment changed = {0};
    size_t length = strlen(name);
    int status = 0;
    for (char *const *old = cli_environment_variables(environment); *old && status == 0; old++) {
        if (strncmp(*old, name, length) != 0 || (*old)[length] != '=')
            status = jm_strings_add(&changed, strdup(*old));
    }
    if (status == 0)
        status = jm_strings_add(&changed, jm_format("%s=%s", name, value));
    if (status == 0)
        status = JM_APPEND(changed, NULL);
    jm_strings_free(status == 0 ? environment : &changed);
    if (status == 0)
        *environment = changed;
    return status;
}

int cli_environment_pass_channels(cli_environment *environment, const struct cli_options *options)
{
    int status = cli_environment_set(environment, "JOULEMARK_CHANNELS", options->channels);
    if (status == 0 && options->estimates)
        status = cli_environment_set(environment, "JOULEMARK_ESTIMATE", "1");
    return status == 0 ? cli_environment_set(environment, "JOULEMARK_WATTS_PER_CORE",
                                             options->watts_per_core)
                       : status;
}

char *const *cli_environment_variables(const cli_environment *environment)
{
    return environment->count > 0 ? environment->at : environ;
}
