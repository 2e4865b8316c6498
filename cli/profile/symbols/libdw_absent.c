#include "base/error.h"
#include "base/libraries.h"
#include "cli/profile/symbols/libdw.h"

#define UNUSED __attribute__((unused))

const char *cli_libdw_why_absent(void)
{
    jm_library_load(JM_LIBDW, NULL, 0, NULL);
    return jm_error_message();
}

struct cli_frame_rules *cli_frame_rules_read(int fd UNUSED)
{
    return NULL;
}

void cli_frame_rules_free(struct cli_frame_rules *rules UNUSED)
{
}

void cli_frame_rules_find(struct cli_frame_rules *rules UNUSED, uint64_t address UNUSED,
                          struct cli_frame_rule *rule)
{
    *rule = (struct cli_frame_rule){.kind = CLI_FRAME_UNKNOWN};
}

struct cli_debug_info *cli_debug_info_read(int fd UNUSED, int shared_fd UNUSED)
{
    return NULL;
}

void cli_debug_info_free(struct cli_debug_info *info UNUSED)
{
}

size_t cli_debug_info_find(struct cli_debug_info *info UNUSED, uint64_t address UNUSED,
                           struct cli_declaration *functions UNUSED, size_t most UNUSED)
{
    return 0;
}
