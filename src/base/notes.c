#include "base/notes.h"

#include <link.h>
#include <stdint.h>
#include <string.h>

struct note {
    ElfW(Nhdr) header;
    char owner[12];
    int32_t distance; /* from here to the variable */
};

struct search {
    unsigned type;
    jm_note_visitor *visit;
    void *arg;
};

static bool search_segment(const struct search *search, const struct dl_phdr_info *object,
                           const ElfW(Phdr) * segment)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers */
    const char *notes = (const char *)(object->dlpi_addr + segment->p_vaddr);
    /* mold puts notes of different alignments into one segment, so their sizes cannot lead us. */
    for (size_t at = 0; at + sizeof(struct note) <= segment->p_memsz; at += sizeof(ElfW(Word))) {
        const struct note *note = (const struct note *)(notes + at);
        if (note->header.n_type == search->type && note->header.n_namesz == sizeof "joulemark" &&
            memcmp(note->owner, "joulemark", sizeof "joulemark") == 0 &&
            search->visit((const char *)&note->distance + note->distance, object->dlpi_name,
                          search->arg))
            return true;
    }
    return false;
}

static int search_object(struct dl_phdr_info *object, size_t size, void *search)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        if (object->dlpi_phdr[i].p_type == PT_NOTE &&
            search_segment(search, object, &object->dlpi_phdr[i]))
            return 1;
    }
    return 0;
}

void jm_notes_visit(unsigned type, jm_note_visitor *visit, void *arg)
{
    dl_iterate_phdr(search_object, &(struct search){type, visit, arg});
}
