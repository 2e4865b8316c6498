/*
 * Makes NVTX ranges regions. NVTX opens the library in NVTX_INJECTION64_PATH once for each shared
 * object that holds its headers, and lets it fill that object's tables of functions. The numbers
 * and layouts below are those of nvtxTypes.h, which NVIDIA only ever adds to.
 */
#include "base/guard.h"
#include "base/name_table.h"
#include "base/utf8.h"
#include "common/adapter.h"

#include <string.h>
#include <wchar.h>

#define HOOK "nvtx"

enum { TABLE_OF_CALLBACKS = 1 };
enum { MODULE_CORE = 1, MODULE_DOMAINS = 5 };
enum { MESSAGE_ASCII = 1, MESSAGE_WIDE = 2, MESSAGE_REGISTERED = 3 };

/* What a push or a pop returns where no depth is known. */
enum { NOT_TRACKED = -2 };

typedef void (*function)(void);

struct callbacks {
    size_t size;
    int (*get_module)(int module, function ***slots, unsigned *count);
};

struct attributes {
    uint16_t version, size;
    unsigned char category_colour_and_payload[28];
    int32_t message_type;
    void *message;
};

/* A domain's handle is its entry here. The default domain, whose handle is NULL, has this address.
 */
static struct jm_name_table domains;

static const void *stack_of(const void *domain)
{
    return domain ? domain : &domains;
}

/* A registered string's handle is its folded name, so registering costs no memory for each step. */
static struct jm_name *register_ascii(const void *domain, const char *text)
{
    const struct jm_host *host = jm_adapter_host(HOOK);
    (void)domain;
    return host ? host->name(text) : NULL;
}

/* The host's locale has no say. For jm_text_free(). */
static struct jm_text encode(const wchar_t *wide)
{
    struct jm_text text = {0};
    for (; wide && *wide; wide++)
        jm_utf8_add(&text,
                    (uint32_t)*wide <= 0x10FFFF ? (uint32_t)*wide : JM_REPLACEMENT_CHARACTER);
    return text;
}

static struct jm_name *register_wide(const void *domain, const wchar_t *wide)
{
    struct jm_text text = encode(wide);
    struct jm_name *name = register_ascii(domain, jm_text_string(&text));
    jm_text_free(&text);
    return name;
}

static struct jm_name *name_of(const struct attributes *event)
{
    int32_t type = event && event->size >= sizeof *event ? event->message_type : 0;
    if (type == MESSAGE_REGISTERED && event->message)
        return event->message;
    return type == MESSAGE_WIDE
               ? register_wide(NULL, event->message)
               : register_ascii(NULL, type == MESSAGE_ASCII ? event->message : NULL);
}

static const void *create_domain(const char *name)
{
    JM_GUARD;
    return name ? jm_name_table_add(&domains, name, strlen(name)) : NULL;
}

static const void *create_wide_domain(const wchar_t *wide)
{
    struct jm_text text = encode(wide);
    const void *domain = create_domain(jm_text_string(&text));
    jm_text_free(&text);
    return domain;
}

static int push(const void *domain, struct jm_name *name)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    return host ? host->push(stack_of(domain), name) : NOT_TRACKED;
}

static int pop_in(const void *domain)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    return host ? host->pop(stack_of(domain)) : NOT_TRACKED;
}

static uint64_t start(struct jm_name *name)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    return host ? host->start(name) : 0;
}

static void end(uint64_t range)
{
    const struct jm_host *host = jm_adapter_fire(HOOK);
    if (host)
        host->end(range);
}

static int push_event_in(const void *domain, const struct attributes *event)
{
    return push(domain, name_of(event));
}

static int push_event(const struct attributes *event)
{
    return push(NULL, name_of(event));
}

static int push_ascii(const char *text)
{
    return push(NULL, register_ascii(NULL, text));
}

static int push_wide(const wchar_t *wide)
{
    return push(NULL, register_wide(NULL, wide));
}

static int pop(void)
{
    return pop_in(NULL);
}

static uint64_t start_event(const struct attributes *event)
{
    return start(name_of(event));
}

static uint64_t start_event_in(const void *domain, const struct attributes *event)
{
    (void)domain;
    return start_event(event);
}

static uint64_t start_ascii(const char *text)
{
    return start(register_ascii(NULL, text));
}

static uint64_t start_wide(const wchar_t *wide)
{
    return start(register_wide(NULL, wide));
}

static void end_in(const void *domain, uint64_t range)
{
    (void)domain;
    end(range);
}

static const struct {
    int module;
    unsigned id;
    function handler;
} HANDLERS[] = {
    {MODULE_CORE, 4, (function)start_event},
    {MODULE_CORE, 5, (function)start_ascii},
    {MODULE_CORE, 6, (function)start_wide},
    {MODULE_CORE, 7, (function)end},
    {MODULE_CORE, 8, (function)push_event},
    {MODULE_CORE, 9, (function)push_ascii},
    {MODULE_CORE, 10, (function)push_wide},
    {MODULE_CORE, 11, (function)pop},
    {MODULE_DOMAINS, 2, (function)start_event_in},
    {MODULE_DOMAINS, 3, (function)end_in},
    {MODULE_DOMAINS, 4, (function)push_event_in},
    {MODULE_DOMAINS, 5, (function)pop_in},
    {MODULE_DOMAINS, 10, (function)register_ascii},
    {MODULE_DOMAINS, 11, (function)register_wide},
    {MODULE_DOMAINS, 12, (function)create_domain},
    {MODULE_DOMAINS, 13, (function)create_wide_domain},
};

/* Slots that are left alone do nothing. It returns 1 for success. */
JM_ADAPTER_API int InitializeInjectionNvtx2(const void *(*get_table)(uint32_t id))
{
    const struct callbacks *callbacks = get_table(TABLE_OF_CALLBACKS);
    if (!callbacks || callbacks->size < sizeof *callbacks) {
        jm_adapter_tell(HOOK, JM_HOOK_FAILED, "a library holds a version of NVTX that is unknown");
        return 0;
    }
    for (size_t i = 0; i < sizeof HANDLERS / sizeof *HANDLERS; i++) {
        function **slots;
        unsigned count;
        if (callbacks->get_module(HANDLERS[i].module, &slots, &count) && HANDLERS[i].id < count)
            *slots[HANDLERS[i].id] = HANDLERS[i].handler;
    }
    return 1;
}
