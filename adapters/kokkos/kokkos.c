/*
 * Makes regions of Kokkos's parallel loops, regions and sections. Kokkos opens the library in
 * KOKKOS_TOOLS_LIBS, and looks up each function by name.
 */
#include "base/guard.h"
#include "base/name_table.h"
#include "base/number.h"
#include "base/text.h"
#include "common/adapter.h"
#include "common/slots.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define HOOK "kokkos"

/* Their addresses stand for the two stacks. */
static char loops, regions;

/* The value of each is its name in the report. */
static struct jm_name_table types;

/* By a section's id: its name, and its range while it runs. */
static struct jm_slots sections, running_sections;

/*
 * A mangled class begins with its length, or with N if it is nested or Z if it is local. Shorter
 * names are left alone, since a label such as "1D" would pass for one.
 */
static bool may_be_type(const char *text)
{
    return text && (jm_is_digit(*text) || *text == 'N' || *text == 'Z') && strlen(text) > 3;
}

/* Kokkos is written in C++, so the demangler is loaded, though perhaps not in the global scope. */
static char *demangle(const char *text)
{
    static const char *const libraries[] = {NULL, "libstdc++.so.6", "libc++abi.so.1"};
    char *(*cxa_demangle)(const char *, char *, size_t *, int *) = NULL;
    for (size_t i = 0; i < sizeof libraries / sizeof *libraries && !cxa_demangle; i++) {
        void *library = dlopen(libraries[i], RTLD_LAZY | RTLD_NOLOAD);
        void *symbol = library ? dlsym(library, "__cxa_demangle") : NULL;
        memcpy((void *)&cxa_demangle, (void *)&symbol, sizeof symbol);
    }
    return cxa_demangle ? cxa_demangle(text, NULL, NULL, NULL) : NULL;
}

/* "FUNCTOR" or "FUNCTOR/TAG", for free(). NULL if it is neither. */
static char *demangle_label(const char *label)
{
    JM_GUARD;
    struct jm_text text = {0};
    size_t length = strcspn(label, "/");
    char *mangled = strndup(label, length), *functor = mangled ? demangle(mangled) : NULL;
    char *tag = functor && label[length] ? demangle(label + length + 1) : NULL;
    if (functor && (tag || !label[length]))
        jm_text_printf(&text, tag ? "%s [%s]" : "%s", functor, tag);
    free(mangled);
    free(functor);
    free(tag);
    return text.length > 0 ? jm_text_take(&text) : NULL;
}

/* A loop without a label comes with the mangled type of its functor. */
static struct jm_name *name_of_loop(const struct jm_host *host, const char *label)
{
    if (!may_be_type(label))
        return host->name(label);
    struct jm_name *type = jm_name_table_add(&types, label, strlen(label));
    struct jm_name *name = type ? type->value : NULL;
    if (!name) {
        char *demangled = demangle_label(label);
        name = host->name(demangled ? demangled : label);
        free(demangled);
    }
    if (type && !type->value)
        type->value = name;
    return name;
}

static void begin_loop(const char *label, uint32_t device, uint64_t *id)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    (void)device;
    *id = 0;
    if (host)
        host->push(&loops, name_of_loop(host, label));
}

static void end_loop(uint64_t id)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    (void)id;
    if (host)
        host->pop(&loops);
}

#define LOOP(kind)                                                                                 \
    JM_ADAPTER_API void kokkosp_begin_parallel_##kind(const char *, uint32_t, uint64_t *)          \
        __attribute__((alias("begin_loop")));                                                      \
    JM_ADAPTER_API void kokkosp_end_parallel_##kind(uint64_t) __attribute__((alias("end_loop")))

LOOP(for);
LOOP(reduce);
LOOP(scan);

JM_ADAPTER_API void kokkosp_push_profile_region(const char *name)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    if (host)
        host->push(&regions, host->name(name));
}

JM_ADAPTER_API void kokkosp_pop_profile_region(void)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    if (host)
        host->pop(&regions);
}

JM_ADAPTER_API void kokkosp_create_profile_section(const char *text, uint32_t *id)
{
    static _Atomic uint32_t last_id;
    const struct jm_host *host = jm_adapter_fire(HOOK);
    struct jm_name *name = host ? host->name(text) : NULL;
    *id = ++last_id;
    if (name && !jm_slots_put(&sections, *id, (uintptr_t)name))
        jm_adapter_tell_of_crowding(HOOK);
}

JM_ADAPTER_API void kokkosp_start_profile_section(uint32_t id)
{
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): it was stored as an integer */
    struct jm_name *name = (struct jm_name *)(uintptr_t)jm_slots_get(&sections, id);
    if (!name || jm_slots_get(&running_sections, id))
        return;
    const struct jm_host *host = jm_adapter_host(HOOK);
    uint64_t range = host->start(name);
    if (range && !jm_slots_put(&running_sections, id, range)) {
        host->end(range);
        jm_adapter_tell_of_crowding(HOOK);
    }
}

JM_ADAPTER_API void kokkosp_stop_profile_section(uint32_t id)
{
    uint64_t range = jm_slots_take(&running_sections, id);
    if (range)
        jm_adapter_host(HOOK)->end(range);
}

JM_ADAPTER_API void kokkosp_destroy_profile_section(uint32_t id)
{
    kokkosp_stop_profile_section(id);
    jm_slots_take(&sections, id);
}

/*
 * By default Kokkos waits for the device at both edges of whatever a tool follows. That makes the
 * edges true, and slows the program. Traced kernels are charged to their launch, and need no wait.
 * Kokkos asks after it has started CUDA, so by now the tracer has started or stood down.
 */
JM_ADAPTER_API void kokkosp_request_tool_settings(uint32_t count, bool *requires_fences)
{
    const struct jm_host *host = jm_adapter_host(HOOK);
    if (count > 0)
        *requires_fences = host && !host->traces_kernels();
}
