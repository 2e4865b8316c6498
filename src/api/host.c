#include "api/host.h"

#include "api/private.h"

/* copies.c has the note that leads here. */
__attribute__((used)) const struct jm_host jm_host = {
    .release = JOULEMARK_VERSION,
    .size = sizeof jm_host,
};
