/* What the routes to RAPL have in common. */
#ifndef JM_SOURCES_RAPL_H
#define JM_SOURCES_RAPL_H

#include "sources/source.h"

#define JM_RAPL_KINDS                                                                              \
    (JM_KIND_BIT(JM_KIND_CPU) | JM_KIND_BIT(JM_KIND_DRAM) | JM_KIND_BIT(JM_KIND_CORES) |           \
     JM_KIND_BIT(JM_KIND_CORE) | JM_KIND_BIT(JM_KIND_IGPU) | JM_KIND_BIT(JM_KIND_PLATFORM))

/* AMD and Hygon count per package, even where the kernel shows dies, and their core is one core. */
bool jm_rapl_is_amd(const struct jm_machine *machine);

/* The model of an Intel processor of family 6, or else -1. */
int jm_rapl_intel_model(const struct jm_machine *machine);

/* A CPU's "physical_package_id" or "die_id"; 0 where the kernel does not say. */
int jm_cpu_place(const struct jm_machine *machine, int cpu, const char *what);

/* This source's channel for a domain, added if it is new. NULL without memory. */
struct jm_channel *jm_rapl_channel(struct jm_machine *machine, const struct jm_source *source,
                                   enum jm_kind kind, int package);

#endif
