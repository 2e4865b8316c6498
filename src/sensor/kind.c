#include "sensor/kind.h"

#include "base/number.h"
#include "base/text.h"

#include <string.h>

static const char *const names[JM_KINDS] = {
    "unknown", "cpu",  "dram",     "gpu",     "module", "node",     "cores",
    "core",    "igpu", "platform", "battery", "hwmon",  "estimate",
};

const char *jm_kind_name(enum jm_kind kind)
{
    return names[kind];
}

enum jm_kind jm_kind_parse(const char *name)
{
    for (enum jm_kind kind = JM_KIND_UNKNOWN + 1; kind < JM_KINDS; kind++) {
        uint64_t index;
        if (!jm_starts_with(name, names[kind]))
            continue;
        const char *rest = name + strlen(names[kind]);
        if (!*rest || (*rest == ':' && (kind == JM_KIND_OTHER || jm_parse_u64(rest + 1, &index))))
            return kind;
    }
    return JM_KIND_UNKNOWN;
}
