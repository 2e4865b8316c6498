#include "library.h"

#include "base/array.h"
#include "layout.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>

#define VARIABLE "JOULEMARK_CUPTI"
#define DRIVER "libcuda.so.1"

enum { ANY_RELEASE = INT_MAX };

struct jm_cupti jm_cupti;

#define AT(member) offsetof(struct jm_cupti, member)

static const struct {
    size_t offset;
    const char *name;
    bool is_needed;
} SYMBOLS[] = {
    {AT(get_version), "cuptiGetVersion", true},
    {AT(subscribe), "cuptiSubscribe", true},
    {AT(unsubscribe), "cuptiUnsubscribe", true},
    {AT(enable_callback), "cuptiEnableCallback", true},
    {AT(register_buffers), "cuptiActivityRegisterCallbacks", true},
    {AT(enable), "cuptiActivityEnable", true},
    {AT(flush), "cuptiActivityFlushAll", true},
    {AT(next_record), "cuptiActivityGetNextRecord", true},
    {AT(count_dropped), "cuptiActivityGetNumDroppedRecords", true},
    {AT(timestamp), "cuptiGetTimestamp", true},
    {AT(register_clock), "cuptiActivityRegisterTimestampCallback", false},
    {AT(result_name), "cuptiGetResultString", false},
};

/* The name without a number is the toolkit's own choice. */
static const struct {
    const char *name;
    int release;
} FILES[] = {{"libcupti.so", 0},
             {"libcupti.so.13", 13},
             {"libcupti.so.12", 12},
             {"libcupti.so.11.8", 11},
             {"libcupti.so.11.7", 11}};

/* From libcudart's directory: in a toolkit, in the wheels for CUDA 11 and 12, in older toolkits. */
static const char *const NEAR_RUNTIME[] = {"/", "/../../cuda_cupti/lib/", "/../extras/CUPTI/lib64/",
                                           "/../../../extras/CUPTI/lib64/"};
static const char *const IN_TOOLKIT[] = {"/lib64/", "/extras/CUPTI/lib64/", "/lib/"};

struct search {
    int driver_release; /* the major version of CUDA that it supports */
    char refusal[384];  /* why the first file that was there is of no use */
};

static bool find_function(void *library, const char *name, void *function)
{
    void *address = library ? dlsym(library, name) : NULL;
    memcpy(function, &address, sizeof address);
    return address;
}

struct mapped {
    const char *prefix;
    char *path;
};

static int take_if_named(struct dl_phdr_info *object, size_t size, void *arg)
{
    struct mapped *mapped = arg;
    const char *slash = strrchr(object->dlpi_name, '/');
    (void)size;
    if (slash && jm_starts_with(slash + 1, mapped->prefix))
        mapped->path = strdup(object->dlpi_name);
    return mapped->path != NULL;
}

/* The first loaded file whose name begins so, for free(); or NULL. */
static char *find_mapped(const char *prefix)
{
    struct mapped mapped = {prefix, NULL};
    dl_iterate_phdr(take_if_named, &mapped);
    return mapped.path;
}

/* The driver's file is named like libcuda.so.580.65.06. CUDA 12 began with 525, and 13 with 580. */
static int release_from_file_name(void)
{
    char *link = find_mapped("libcuda.so"), *path = link ? realpath(link, NULL) : NULL;
    const char *name = path ? strstr(path, "/libcuda.so.") : NULL;
    long branch = name ? strtol(name + strlen("/libcuda.so."), NULL, 10) : 0;
    free(link);
    free(path);
    return branch < 400 || branch >= 580 ? ANY_RELEASE : branch >= 525 ? 12 : 11;
}

/* Some releases of libcupti crash without a driver, and a toolkit's stub is none. */
static int ask_for_release(void)
{
    int (*get_version)(int *version), version = 0;
    if (!find_function(dlopen(DRIVER, RTLD_LAZY), "cuDriverGetVersion", &get_version) ||
        get_version(&version) != 0 || version <= 0)
        return jm_fail(ENODEV, "there is no NVIDIA driver (" DRIVER ")");
    return version / 1000;
}

static int check(void *library, const char *path, int driver_release)
{
    for (size_t i = 0; i < JM_COUNT_OF(SYMBOLS); i++) {
        if (!find_function(library, SYMBOLS[i].name, (char *)&jm_cupti + SYMBOLS[i].offset) &&
            SYMBOLS[i].is_needed)
            return jm_fail(ENOENT, "%s lacks %s", path, SYMBOLS[i].name);
    }
    int result = jm_cupti.get_version(&jm_cupti.version);
    uint32_t version = jm_cupti.version;
    int release = version < JM_CUPTI_FIRST_OF_12 ? 11
                  : version < 10000              ? 12
                                                 : (int)(version / 10000);
    if (result != 0)
        return jm_fail(ENOENT, "%s does not work with this driver (error %d)", path, result);
    if (version < JM_CUPTI_OLDEST)
        return jm_fail(ENOENT, "%s is older than CUDA 11.7", path);
    return release <= driver_release
               ? 0
               : jm_fail(ENOENT, "%s is for CUDA %d, and the driver only for CUDA %d", path,
                         release, driver_release);
}

/* One that has been called may have started threads, so none is ever unloaded. */
static bool try_file(struct search *search, const char *path, bool must_exist)
{
    void *library = dlopen(path, RTLD_LAZY);
    const char *failure = library ? NULL : dlerror();
    if (library && check(library, path, search->driver_release) == 0)
        return true;
    if (!*search->refusal && (library || must_exist))
        jm_format_into(search->refusal, sizeof search->refusal, "%s",
                       library ? jm_error_message() : failure);
    return false;
}

static bool try_directory(struct search *search, const char *base, const char *place)
{
    bool found = false;
    for (size_t i = 0; i < JM_COUNT_OF(FILES) && !found; i++) {
        char *path = jm_format("%s%s%s", base, place, FILES[i].name);
        found = path && FILES[i].release <= search->driver_release && try_file(search, path, false);
        free(path);
    }
    return found;
}

static bool try_near_runtime(struct search *search)
{
    char *directory = find_mapped("libcudart.so");
    bool found = false;
    if (directory)
        *strrchr(directory, '/') = '\0';
    for (size_t i = 0; i < JM_COUNT_OF(NEAR_RUNTIME) && directory && !found; i++)
        found = try_directory(search, directory, NEAR_RUNTIME[i]);
    free(directory);
    return found;
}

static bool try_toolkit(struct search *search, const char *toolkit)
{
    bool found = false;
    for (size_t i = 0; i < JM_COUNT_OF(IN_TOOLKIT) && toolkit && *toolkit && !found; i++)
        found = try_directory(search, toolkit, IN_TOOLKIT[i]);
    return found;
}

/* Two copies in one process are a hazard, so nothing else is tried beside the program's own. */
static bool find(struct search *search)
{
    const char *chosen = secure_getenv(VARIABLE);
    if (chosen && *chosen)
        return try_file(search, chosen, true);
    char *own = find_mapped("libcupti");
    bool found = own ? try_file(search, own, true)
                     : try_near_runtime(search) || try_directory(search, "", "") ||
                           try_toolkit(search, secure_getenv("CUDA_HOME")) ||
                           try_toolkit(search, "/usr/local/cuda");
    free(own);
    return found;
}

int jm_cupti_load(bool is_injected)
{
    struct search search = {is_injected ? release_from_file_name() : ask_for_release(), ""};
    if (search.driver_release < 0)
        return search.driver_release;
    if (find(&search))
        return 0;
    return jm_fail(ENOENT,
                   "%s. libcupti comes with the CUDA toolkit and with PyTorch's wheels. Name its "
                   "file in " VARIABLE,
                   *search.refusal ? search.refusal : "NVIDIA's libcupti was not found");
}

/* Under MIG the older function gives the card's UUID, which is what a channel has. */
bool jm_cupti_ask_for_uuid(int ordinal, uint8_t *uuid)
{
    void *driver = dlopen(DRIVER, RTLD_LAZY | RTLD_NOLOAD);
    int (*get_device)(int *device, int ordinal), (*get_uuid)(uint8_t * uuid, int device), device;
    return find_function(driver, "cuDeviceGet", &get_device) &&
           (find_function(driver, "cuDeviceGetUuid", &get_uuid) ||
            find_function(driver, "cuDeviceGetUuid_v2", &get_uuid)) &&
           get_device(&device, ordinal) == 0 && get_uuid(uuid, device) == 0;
}
