#include "sources/source.h"

#include "base/text.h"

#include <stdlib.h>

int jm_machine_explain(struct jm_machine *machine, const struct jm_source *source,
                       const char *remedy, const char *format, ...)
{
    struct jm_text text = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&text, format, args);
    va_end(args);
    struct jm_absence absence = {source, source->kinds, jm_text_take(&text), remedy};
    if (absence.reason && JM_APPEND(machine->absences, absence) == 0)
        return 0;
    free(absence.reason);
    return jm_out_of_memory();
}
