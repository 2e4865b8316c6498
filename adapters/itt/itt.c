/*
 * Makes the tasks of Intel's ITT regions. The part of ITT that programs link opens the library in
 * INTEL_LIBITTNOTIFY64, and looks up each function by name. Those that are absent do nothing.
 */
#include "base/guard.h"
#include "base/name_table.h"
#include "common/adapter.h"
#include "common/slots.h"
#include "joulemark.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

#define HOOK "itt"

/* The layouts of ittnotify.h. Programs read a domain's flags, and may clear them to silence it. */
struct domain {
    int flags;
    const char *name;
    void *unused[4];
};

struct string {
    const char *text;
    void *unused[4];
};

struct id {
    uint64_t words[3];
};

union handle {
    struct domain domain;
    struct string string;
};

static struct jm_name_table domains, strings, folded_strings;
static struct jm_slots overlapped;

/* The same text gives the same handle. NULL if the table is full. */
static union handle *find_handle(struct jm_name_table *table, const char *text)
{
    JM_GUARD;
    struct jm_name *name = text ? jm_name_table_add(table, text, strlen(text)) : NULL;
    union handle *made = name && !name->value ? calloc(1, sizeof *made) : NULL;
    void *none = NULL;
    if (made && table == &domains)
        made->domain = (struct domain){.flags = 1, .name = name->text};
    else if (made)
        made->string.text = name->text;
    if (made && !atomic_compare_exchange_strong(&name->value, &none, made))
        free(made);
    return name ? name->value : NULL;
}

/* A program may have made the handle before this library was opened, so only its text is read. */
static struct jm_name *name_of(const struct jm_host *host, const struct string *string)
{
    return host->name(string ? string->text : NULL);
}

static uint64_t key_of(const struct domain *domain, struct id id)
{
    uint64_t key = jm_slots_key(0, (uintptr_t)domain);
    for (size_t i = 0; i < sizeof id.words / sizeof *id.words; i++)
        key = jm_slots_key(key, id.words[i]);
    return key;
}

/* NOLINTBEGIN(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp): ITT's own names */

JM_ADAPTER_API const char *__itt_api_version(void)
{
    return "joulemark " JOULEMARK_VERSION;
}

/* Older releases of ITT read the flags without looking for NULL. */
JM_ADAPTER_API void *__itt_domain_create(const char *name)
{
    static struct domain others = {.flags = 1, .name = ""};
    union handle *handle = find_handle(&domains, name);
    return handle ? &handle->domain : &others;
}

/*
 * Libraries make handles as they start, also where no task follows, and that must not load
 * joulemark's. So names are only folded here once they have filled a table.
 */
JM_ADAPTER_API void *__itt_string_handle_create(const char *text)
{
    union handle *handle = find_handle(&strings, text);
    const struct jm_host *host = !handle && text ? jm_adapter_host(HOOK) : NULL;
    struct jm_name *folded = host ? host->name(text) : NULL;
    return folded ? find_handle(&folded_strings, folded->text) : handle;
}

JM_ADAPTER_API void __itt_task_begin(const struct domain *domain, struct id task, struct id parent,
                                     const struct string *string)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    (void)task, (void)parent;
    if (host)
        host->push(domain, name_of(host, string));
}

/* It shares its end with the call above, so it cannot be left out. */
JM_ADAPTER_API void __itt_task_begin_fn(const struct domain *domain, struct id task,
                                        struct id parent, const void *function)
{
    Dl_info symbol;
    struct string string = {.text = dladdr(function, &symbol) ? symbol.dli_sname : NULL};
    __itt_task_begin(domain, task, parent, &string);
}

JM_ADAPTER_API void __itt_task_end(const struct domain *domain)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    if (host)
        host->pop(domain);
}

JM_ADAPTER_API void __itt_task_begin_overlapped(const struct domain *domain, struct id task,
                                                struct id parent, const struct string *string)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    uint64_t range = host ? host->start(name_of(host, string)) : 0;
    (void)parent;
    if (range && !jm_slots_put(&overlapped, key_of(domain, task), range)) {
        host->end(range);
        jm_adapter_tell_of_crowding(HOOK);
    }
}

JM_ADAPTER_API void __itt_task_end_overlapped(const struct domain *domain, struct id task)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    if (host)
        host->end(jm_slots_take(&overlapped, key_of(domain, task)));
}

/* NOLINTEND(bugprone-reserved-identifier, cert-dcl37-c, cert-dcl51-cpp) */
