/*
 * Copies need not see each other's symbols, but each can read the ELF notes of everything that is
 * loaded. So each has a note that leads to its number.
 */
#include "api/copies.h"

#include <link.h>
#include <stdint.h>
#include <string.h>

/* Guarded by the loader's lock, which dl_iterate_phdr() holds and which is recursive. */
__attribute__((used)) unsigned jm_copy_number;

/* Other releases read it, so its layout is fixed. */
struct note {
    ElfW(Nhdr) header;
    char owner[12];
    int32_t distance; /* from here to the number */
};

__asm__(".pushsection .note.joulemark, \"a\", %note\n"
        ".balign 4\n"
        ".long 10, 4, 1\n"
        ".asciz \"joulemark\"\n"
        ".balign 4\n"
        ".long jm_copy_number - .\n"
        ".popsection");

static size_t round_up(size_t size, size_t alignment)
{
    return (size + alignment - 1) / alignment * alignment;
}

static void search_notes(const char *notes, size_t size, size_t alignment, unsigned *highest)
{
    for (size_t at = 0; at + sizeof(struct note) <= size;) {
        const struct note *note = (const struct note *)(notes + at);
        if (note->header.n_type == 1 && note->header.n_namesz == sizeof "joulemark" &&
            memcmp(note->owner, "joulemark", sizeof "joulemark") == 0) {
            unsigned number = *(const unsigned *)((const char *)&note->distance + note->distance);
            *highest = number > *highest ? number : *highest;
        }
        at += round_up(sizeof note->header + note->header.n_namesz, alignment) +
              round_up(note->header.n_descsz, alignment);
    }
}

static int search_object(struct dl_phdr_info *object, size_t size, void *highest)
{
    (void)size;
    for (size_t i = 0; i < object->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &object->dlpi_phdr[i];
        if (segment->p_type == PT_NOTE)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers */
            search_notes((const char *)(object->dlpi_addr + segment->p_vaddr), segment->p_memsz,
                         segment->p_align == 8 ? 8 : 4, highest);
    }
    return 0;
}

unsigned jm_copy_count(void)
{
    unsigned highest = 0;
    dl_iterate_phdr(search_object, &highest);
    return highest;
}

static int take_number_locked(struct dl_phdr_info *object, size_t size, void *unused)
{
    (void)object, (void)size, (void)unused;
    jm_copy_number = jm_copy_count() + 1;
    return 1;
}

unsigned jm_copy_take_number(void)
{
    dl_iterate_phdr(take_number_locked, NULL);
    return jm_copy_number;
}
