#include "sim/cupti_faults.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double *member_called(struct sim_cupti_faults *faults, const char *wanted)
{
#define SIM_MEMBER(name) {#name, &faults->name},
    const struct {
        const char *name;
        double *value;
    } members[] = {SIM_CUPTI_FAULTS(SIM_MEMBER)};
    for (size_t i = 0; i < sizeof members / sizeof *members; i++) {
        if (strcmp(members[i].name, wanted) == 0)
            return members[i].value;
    }
    fprintf(stderr, "SIM_CUPTI: there is no fault called %s\n", wanted);
    abort();
}

struct sim_cupti_faults sim_cupti_faults_read(void)
{
    struct sim_cupti_faults faults = {.version = 130001, .first_id = 1};
    const char *given = getenv("SIM_CUPTI");
    char text[256], *rest = text;
    snprintf(text, sizeof text, "%s", given ? given : "");
    for (char *value; (value = strsep(&rest, ",")) && *value;) {
        char *name = strsep(&value, "=");
        for (char *hyphen; (hyphen = strchr(name, '-'));)
            *hyphen = '_';
        *member_called(&faults, name) = value ? strtod(value, NULL) : 1;
    }
    return faults;
}
