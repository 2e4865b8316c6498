#include "base/read_log.h"

#include "base/error.h"
#include "base/utf8.h"

#include <inttypes.h>
#include <string.h>

static _Thread_local struct jm_text *notes;
static _Thread_local const char *noted_root;

void jm_read_log_start(struct jm_text *text, const char *root)
{
    notes = text;
    noted_root = root;
}

bool jm_read_log_is_on(void)
{
    return notes != NULL;
}

static bool begin_note(const char *kind, const char *path)
{
    if (!notes || !jm_starts_with(path, noted_root))
        return false;
    jm_text_printf(notes, "%s\t", kind);
    jm_utf8_add_printable(notes, path + strlen(noted_root));
    return true;
}

void jm_read_log_text(const char *path, const char *value)
{
    if (!begin_note("text", path))
        return;
    jm_text_add(notes, "\t");
    jm_utf8_add_printable(notes, value);
    jm_text_add(notes, "\n");
}

void jm_read_log_bytes(const char *path, uint64_t offset, const void *bytes, size_t length)
{
    if (!begin_note("bytes", path))
        return;
    jm_text_printf(notes, "\t%" PRIu64 "\t", offset);
    for (size_t i = 0; i < length; i++)
        jm_text_printf(notes, "%02x", ((const unsigned char *)bytes)[i]);
    jm_text_add(notes, "\n");
}

void jm_read_log_failure(const char *path, int error)
{
    if ((error == EACCES || error == EPERM) && begin_note("denied", path))
        jm_text_add(notes, "\n");
}
