/* Something to profile: a named function, inside a region that only an adapter can see. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

__attribute__((noinline)) static void keep_busy(void)
{
    while (clock() < CLOCKS_PER_SEC / 5) {
        for (volatile int i = 0; i < 1000000; i++)
            continue;
    }
}

static void *open_adapter(const char *variable)
{
    const char *path = getenv(variable);
    void *adapter = path ? dlopen(path, RTLD_NOW) : NULL;
    if (!adapter) {
        fprintf(stderr, "%s: %s\n", variable, path ? dlerror() : "not set");
        exit(1);
    }
    return adapter;
}

int main(void)
{
    void (*push)(const char *name), (*pop)(void);
    open_adapter("CUDA_INJECTION64_PATH");
    open_adapter("NVTX_INJECTION64_PATH");
    open_adapter("INTEL_LIBITTNOTIFY64");
    void *kokkos = open_adapter("KOKKOS_TOOLS_LIBS");
    void *functions[] = {dlsym(kokkos, "kokkosp_push_profile_region"),
                         dlsym(kokkos, "kokkosp_pop_profile_region")};
    memcpy(&push, &functions[0], sizeof push);
    memcpy(&pop, &functions[1], sizeof pop);
    push("adapted");
    keep_busy();
    pop();
    return 0;
}
