/* For a build without yajl, zlib or SQLite. */
#include "base/libraries.h"
#include "cli/traces/readers.h"

#define UNUSED __attribute__((unused))

#if !JM_HAS_YAJL
int jm_torch_read(struct jm_trace *trace UNUSED, struct jm_trace_input input UNUSED)
{
    return jm_library_load(JM_YAJL, NULL, 0, NULL);
}
#endif

#if !JM_HAS_ZLIB
int jm_gzip_open(struct jm_gzip **gzip, struct jm_trace_input packed UNUSED,
                 const char *path UNUSED)
{
    *gzip = NULL;
    return jm_library_load(JM_ZLIB, NULL, 0, NULL);
}

int jm_gzip_read(void *gzip UNUSED, unsigned char *bytes UNUSED, size_t size UNUSED,
                 size_t *length UNUSED)
{
    return -ENOSYS;
}

void jm_gzip_free(struct jm_gzip *gzip UNUSED)
{
}
#endif

#if !JM_HAS_SQLITE
int jm_nsight_read(struct jm_trace *trace UNUSED)
{
    return jm_library_load(JM_SQLITE, NULL, 0, NULL);
}
#endif
