/* For a build without jansson. */
#include "base/libraries.h"
#include "format/json.h"

int jm_json_read(struct jm_result *result, const struct jm_text *json, const char *name)
{
    (void)result, (void)json, (void)name;
    return jm_library_load(JM_JANSSON, NULL, 0, NULL);
}
