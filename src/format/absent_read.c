/* For a build without jansson. */
#include "format/json.h"

int jm_json_read(struct jm_result *result, const struct jm_text *json, const char *name)
{
    (void)result, (void)json;
    return jm_fail(ENOSYS,
                   "cannot read %s: this joulemark was built without jansson. Install it "
                   "(libjansson-dev or jansson-devel) and build again",
                   name);
}
