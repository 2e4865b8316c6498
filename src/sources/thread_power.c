/*
 * The figures are Cloud Carbon Footprint's (Apache-2.0), from output/coefficients-aws-use.csv in
 * github.com/cloud-carbon-footprint/ccf-coefficients at b0032d9. Each is the mean, over the servers
 * of one family in SPEC's published SPECpower_ssj2008 results, of the whole server's watts divided
 * by its threads: at active idle, and at full load.
 */
#include "sources/thread_power.h"

#include "base/array.h"
#include "base/sysfs.h"
#include "stats/quantity.h"

#include <stdlib.h>
#include <string.h>

enum vendor { INTEL, AMD, ARM };

enum { LAST_STEPPING = 15, ARM_LIMITED = 0x41 };

/* For Arm the family is the implementer, and the model is the part. The first match counts. */
static const struct {
    enum vendor vendor;
    long family, first_model, last_model, last_stepping;
    struct jm_thread_power power;
} processors[] = {
    {INTEL, 6, 0x2D, 0x2D, LAST_STEPPING, {"Sandy Bridge", 2.21, 8.63, JM_OWN_MODEL}},
    {INTEL, 6, 0x3E, 0x3E, LAST_STEPPING, {"Ivy Bridge", 1.71, 5.56, JM_OWN_MODEL}},
    {INTEL, 6, 0x3F, 0x3F, LAST_STEPPING, {"Haswell", 1.86, 5.60, JM_OWN_MODEL}},
    {INTEL, 6, 0x4F, 0x4F, LAST_STEPPING, {"Broadwell", 0.71, 3.69, JM_OWN_MODEL}},
    {INTEL, 6, 0x56, 0x56, LAST_STEPPING, {"Broadwell", 0.71, 3.69, JM_BORROWED_MODEL}},
    {INTEL, 6, 0x55, 0x55, 4, {"Skylake", 0.61, 4.10, JM_OWN_MODEL}},
    {INTEL, 6, 0x55, 0x55, 7, {"Cascade Lake", 0.69, 4.06, JM_OWN_MODEL}},
    {INTEL, 6, 0x55, 0x55, LAST_STEPPING, {"Cascade Lake", 0.69, 4.06, JM_BORROWED_MODEL}},
    {INTEL, 6, 0x6A, 0x6A, LAST_STEPPING, {"Ice Lake", 0.77, 3.76, JM_OWN_MODEL}},
    {INTEL, 6, 0x8F, 0x8F, LAST_STEPPING, {"Sapphire Rapids", 1.04, 4.16, JM_OWN_MODEL}},
    {INTEL, 6, 0xCF, 0xCF, LAST_STEPPING, {"Emerald Rapids", 0.81, 4.48, JM_OWN_MODEL}},
    {INTEL, 6, 0xAD, 0xAD, LAST_STEPPING, {"Granite Rapids", 0.58, 2.53, JM_OWN_MODEL}},
    {AMD, 0x17, 0x01, 0x01, LAST_STEPPING, {"EPYC 1st gen", 0.85, 2.60, JM_OWN_MODEL}},
    {AMD, 0x17, 0x31, 0x31, LAST_STEPPING, {"EPYC 2nd gen", 0.47, 1.69, JM_OWN_MODEL}},
    {AMD, 0x19, 0x00, 0x01, LAST_STEPPING, {"EPYC 3rd gen", 0.46, 1.96, JM_OWN_MODEL}},
    {AMD, 0x19, 0x10, 0x11, LAST_STEPPING, {"EPYC 4th gen", 0.74, 2.28, JM_OWN_MODEL}},
    {AMD, 0x19, 0xA0, 0xA0, LAST_STEPPING, {"EPYC 4th gen", 0.74, 2.28, JM_OWN_MODEL}},
    /*
     * The 5th generation's published 8.96 W would be 3.4 kW for one EPYC 9965. A whole server with
     * that chip draws 432 W in SPEC's results.
     */
    {AMD, 0x1A, 0x00, 0x1F, LAST_STEPPING, {"EPYC 4th gen", 0.74, 2.28, JM_BORROWED_MODEL}},
    /* Neoverse N1, V1 and V2. What is published for Graviton is a copy of the 2nd EPYC's row. */
    {ARM, ARM_LIMITED, 0xD0C, 0xD0C, LAST_STEPPING, {"Graviton", 0.47, 1.69, JM_BORROWED_MODEL}},
    {ARM, ARM_LIMITED, 0xD40, 0xD40, LAST_STEPPING, {"Graviton", 0.47, 1.69, JM_BORROWED_MODEL}},
    {ARM, ARM_LIMITED, 0xD4F, 0xD4F, LAST_STEPPING, {"Graviton", 0.47, 1.69, JM_BORROWED_MODEL}},
};

/* Midway between the lowest and the highest above, so that its ± reaches them all. */
static const struct jm_thread_power UNKNOWN = {NULL, 1.34, 5.16, JM_BORROWED_MODEL};

/* -1 if there is none. */
static long number_of(const char *root, const char *key)
{
    char text[24], *end;
    jm_cpuinfo_field(root, key, text, sizeof text);
    long number = strtol(text, &end, 0);
    return end == text || *end ? -1 : number;
}

struct jm_thread_power jm_thread_power_find(const char *root)
{
    char maker[24], name[128];
    jm_cpuinfo_field(root, "vendor_id", maker, sizeof maker);
    jm_cpuinfo_field(root, "model name", name, sizeof name);
    enum vendor vendor = strcmp(maker, "GenuineIntel") == 0   ? INTEL
                         : strcmp(maker, "AuthenticAMD") == 0 ? AMD
                                                              : ARM;
    long family = number_of(root, vendor == ARM ? "CPU implementer" : "cpu family"),
         model = number_of(root, vendor == ARM ? "CPU part" : "model"),
         stepping = number_of(root, "stepping");
    /* Some desktop parts have a server's numbers, and run at much higher clocks. */
    if (strstr(name, "Ryzen") || strstr(name, "Core(TM)"))
        return UNKNOWN;
    for (size_t i = 0; i < JM_COUNT_OF(processors); i++) {
        if (processors[i].vendor == vendor && processors[i].family == family &&
            processors[i].first_model <= model && model <= processors[i].last_model &&
            stepping <= processors[i].last_stepping)
            return processors[i].power;
    }
    return UNKNOWN;
}
