#include "sim/player_hooks.h"

#include "sim/cupti.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* All is looked up at run time, so that the player links neither joulemark nor CUPTI. */
static void (*function(const char *library, const char *name))(void)
{
    void *handle = dlopen(library, RTLD_NOW), *address = handle ? dlsym(handle, name) : NULL;
    void (*found)(void);
    if (!address) {
        fprintf(stderr, "%s\n", dlerror());
        exit(2);
    }
    memcpy(&found, &address, sizeof address);
    return found;
}

#define CALL(library, name, ...) ((int (*)(__VA_ARGS__))function(library, name))

enum { NVTX_CORE = 1, NVTX_PUSH = 9, NVTX_POP = 11, NVTX_SLOTS = 16 };

static void (*nvtx[NVTX_SLOTS])(void);
static int (*begin_region)(const char *), (*end_region)(const char *);

static int get_nvtx_module(int module, void (****slots)(void), unsigned *count)
{
    static void (**table[NVTX_SLOTS + 1])(void);
    for (int id = 1; id < NVTX_SLOTS; id++)
        table[id] = &nvtx[id];
    *slots = module == NVTX_CORE ? table : NULL;
    *count = module == NVTX_CORE ? NVTX_SLOTS : 0;
    return module == NVTX_CORE;
}

static const void *get_nvtx_table(uint32_t id)
{
    static const struct {
        size_t size;
        __typeof__(get_nvtx_module) *get;
    } callbacks = {sizeof callbacks, get_nvtx_module};
    return id == 1 ? &callbacks : NULL;
}

void player_use_nvtx(void)
{
    const char *path = getenv("NVTX_INJECTION64_PATH");
    if (path && dlopen(path, RTLD_LAZY))
        CALL(path, "InitializeInjectionNvtx2", __typeof__(get_nvtx_table) *)(get_nvtx_table);
}

void player_use_regions(void)
{
    begin_region = CALL(JOULEMARK_LIBRARY, "jm_begin", const char *);
    end_region = CALL(JOULEMARK_LIBRARY, "jm_end", const char *);
}

static void mark(const char *path, size_t from, size_t to, bool is_push)
{
    char name[256];
    snprintf(name, sizeof name, "%.*s", (int)(to - from), &path[from]);
    if (begin_region)
        (is_push ? begin_region : end_region)(name);
    else if (is_push && nvtx[NVTX_PUSH])
        ((int (*)(const char *))nvtx[NVTX_PUSH])(name);
    else if (!is_push && nvtx[NVTX_POP])
        ((int (*)(void))nvtx[NVTX_POP])();
}

void player_move_to(const char *path)
{
    static const char *open = "";
    size_t length = strlen(open);
    while (length > 0 && (strncmp(open, path, length) != 0 || !strchr("/", path[length]))) {
        const char *slash = memrchr(open, '/', length);
        mark(open, slash ? (size_t)(slash + 1 - open) : 0, length, false);
        length = slash ? (size_t)(slash - open) : 0;
    }
    while (path[length] != '\0') {
        size_t from = length + (length > 0);
        length = from + strcspn(&path[from], "/");
        mark(path, from, length, true);
    }
    open = path;
}

void player_trace_kernels(void)
{
    if (CALL(JOULEMARK_LIBRARY, "jm_trace_kernels", void)() != 0)
        fprintf(stderr, "jm_trace_kernels: %s\n",
                ((const char *(*)(void))function(JOULEMARK_LIBRARY, "jm_last_error"))());
}

#define CUPTI(name, ...) CALL("libcupti.so", "cupti" name, __VA_ARGS__)

static _Alignas(8) uint8_t profiler_buffers[32][1 << 20];
static _Atomic size_t profiler_bytes;

static void request(uint8_t **buffer, size_t *size, size_t *most_records)
{
    static _Atomic size_t given;
    *buffer = profiler_buffers[given++ % 32];
    *size = sizeof *profiler_buffers;
    *most_records = 0;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): CUPTI sets the type */
static void complete(void *context, uint32_t stream, uint8_t *buffer, size_t size, size_t valid)
{
    (void)context, (void)stream, (void)buffer;
    profiler_bytes += size == sizeof *profiler_buffers ? valid : 0;
}

/* PyTorch's clock is the processor's cycle counter. */
static uint64_t cycles(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return 3 * ((uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec) + (1ULL << 40);
}

static void ignore(void)
{
}

void player_start_profiler(void)
{
    void *handle;
    CUPTI("Subscribe", void **, void (*)(void), void *)(&handle, ignore, NULL);
    CUPTI("ActivityRegisterTimestampCallback", uint64_t(*)(void))(cycles);
    CUPTI("ActivityRegisterCallbacks", sim_request_fn *, sim_complete_fn *)(request, complete);
    CUPTI("ActivityEnable", unsigned)(SIM_CONCURRENT_KERNEL);
}

void player_stop_profiler(void)
{
    CUPTI("ActivityFlushAll", uint32_t)(1);
    CUPTI("ActivityDisable", unsigned)(SIM_CONCURRENT_KERNEL);
    printf("its own profiler got %s\n", profiler_bytes > 0 ? "records" : "nothing");
}
