/*
 * How parts of joulemark find each other in one process. They need not see each other's symbols,
 * but each can read the ELF notes of everything that is loaded.
 */
#ifndef JM_BASE_NOTES_H
#define JM_BASE_NOTES_H

#include <stdbool.h>

/* Other releases read these notes, so their numbers and layout are fixed. */
#define JM_NOTE_COPY_NUMBER 1 /* leads to an unsigned: see api/copies.h */
#define JM_NOTE_HOST 2        /* leads to a struct jm_host: see api/host.h */

/* At file scope: leaves a note that leads to a global variable. */
#define JM_NOTE(type, variable) JM_NOTE_OF_NUMBER(type, variable)
#define JM_NOTE_OF_NUMBER(type, variable)                                                          \
    __asm__(".pushsection .note.joulemark, \"a\", %note\n"                                         \
            ".balign 4\n"                                                                          \
            ".long 10, 4, " #type "\n"                                                             \
            ".asciz \"joulemark\"\n"                                                               \
            ".balign 4\n"                                                                          \
            ".long " #variable " - .\n"                                                            \
            ".popsection")

/* `file` is "" for the program itself. The loader's lock is held. Returns true to stop. */
typedef bool jm_note_visitor(const void *variable, const char *file, void *arg);

/* Visits the notes of one type, in the order in which their files were loaded. */
void jm_notes_visit(unsigned type, jm_note_visitor *visit, void *arg);

#endif
