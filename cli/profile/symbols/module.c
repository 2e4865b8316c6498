#include "cli/profile/symbols/module.h"

#include "base/file.h"
#include "cli/profile/symbols/catalogue.h"
#include "cli/profile/symbols/debug_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#define VDSO "[vdso]"
#define DELETED " (deleted)"

/* Leaves most of the usual limit of 1,024 to perf's events and the sensors. */
enum { MOST_HELD_DESCRIPTORS = 64 };
/* A build runs the same few dozen files again and again. */
enum { MOST_IDLE = 64, MOST_IDLE_BYTES = 256 << 20 };
/* libdw holds all of it in memory, and reading more would stall the sampling for seconds. */
enum { MOST_DEBUG_BYTES = 512 << 20 };
/* From a mapping until we are told of it. Its record waits in a ring for a second at most. */
enum { LONGEST_DELAY_NS = 2000000000 };

/* Unsigned, since a file can claim any time. */
static int64_t ns_of(struct timespec time)
{
    return (int64_t)((uint64_t)time.tv_sec * 1000000000 + (uint64_t)time.tv_nsec);
}

static struct cli_file_version version_of(const struct stat *status)
{
    return (struct cli_file_version){status->st_ino, (uint64_t)status->st_size,
                                     ns_of(status->st_mtim)};
}

static bool same_version(struct cli_file_version a, struct cli_file_version b)
{
    return a.inode == b.inode && a.size == b.size && a.modified_ns == b.modified_ns;
}

/* Every 64-bit process has the same vdso as this one. Its section headers come last. */
static int open_vdso(void)
{
    const Elf64_Ehdr *header =
        (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR); /* NOLINT(performance-no-int-to-ptr) */
    if (!header || header->e_ident[EI_CLASS] != ELFCLASS64)
        return -1;
    int fd = memfd_create("vdso", MFD_CLOEXEC);
    size_t size = header->e_shoff + header->e_shnum * sizeof(Elf64_Shdr);
    if (fd >= 0 && jm_write_all(fd, header, size) != 0) {
        close(fd);
        return -1;
    }
    return fd;
}

/*
 * Opens the file with that inode: by its path as the process sees it, which may be in another mount
 * namespace; by its path here; or, if it is deleted, through /proc. Devices are not compared, since
 * on btrfs and overlayfs stat() gives another than the mapping does.
 */
static int open_mapped(const char *path, uint64_t inode, const struct cli_mapped_at *mapped,
                       struct cli_file_version *version)
{
    char places[4][PATH_MAX + 32];
    jm_format_into(places[0], sizeof *places, "/proc/%d/root%s", mapped->pid, path);
    jm_format_into(places[1], sizeof *places, "%s", path);
    jm_format_into(places[2], sizeof *places, "/proc/%d/map_files/%" PRIx64 "-%" PRIx64,
                   mapped->pid, mapped->start, mapped->end);
    jm_format_into(places[3], sizeof *places, "/proc/%d/exe", mapped->pid);
    for (size_t i = 0; i < (inode != 0 ? JM_COUNT_OF(places) : 2); i++) {
        struct stat status;
        int fd = cli_open_regular(places[i], &status);
        if (fd >= 0 && (inode == 0 || status.st_ino == inode)) {
            *version = version_of(&status);
            return fd;
        }
        if (fd >= 0)
            close(fd);
    }
    return -1;
}

static bool is_unchanged(const struct cli_module *module, int fd)
{
    struct stat status;
    return strcmp(module->path, VDSO) == 0 ||
           (fstat(fd, &status) == 0 && same_version(version_of(&status), module->version));
}

/* A descriptor of its own, or -1 if the file is no longer what was mapped. */
static int open_module(const struct cli_module *module, const struct cli_mapped_at *mapped)
{
    struct cli_file_version version;
    int fd = strcmp(module->path, VDSO) == 0 ? open_vdso()
             : module->fd >= 0               ? fcntl(module->fd, F_DUPFD_CLOEXEC, 0)
                               : open_mapped(module->path, module->version.inode, mapped, &version);
    if (fd < 0 || is_unchanged(module, fd))
        return fd;
    close(fd);
    return -1;
}

int cli_module_need_table(struct cli_module *module, const struct cli_mapped_at *mapped)
{
    if (module->has_table)
        return 0;
    module->has_table = true;
    int fd = open_module(module, mapped), status = 0;
    if (fd < 0) {
        module->faults |= module->path[0] == '/' ? CLI_MODULE_GONE : 0;
        return 0;
    }
    struct cli_elf elf, debug = {0};
    if (cli_elf_read(&elf, fd)) {
        int debug_fd =
            cli_elf_section(&elf, ".symtab") ? -1 : cli_debug_file_open(&elf, module->path);
        bool has_debug = debug_fd >= 0 && cli_elf_read(&debug, debug_fd);
        status = cli_table_read(&module->table, &elf, has_debug ? &debug : NULL);
        cli_elf_free(&debug);
        if (debug_fd >= 0)
            close(debug_fd);
    }
    if (!is_unchanged(module, fd)) {
        cli_table_free(&module->table);
        module->faults |= CLI_MODULE_GONE;
    } else if (module->table.segments.count == 0 || !cli_elf_is_sound(&elf)) {
        module->faults |= CLI_MODULE_UNREADABLE;
    }
    cli_elf_free(&elf);
    close(fd);
    return status;
}

void cli_module_need_rules(struct cli_module *module, const struct cli_mapped_at *mapped)
{
    int fd = module->has_rules ? -1 : open_module(module, mapped);
    module->has_rules = true;
    if (fd < 0)
        return;
    struct cli_elf elf;
    /* Given sections without this one, libelf reads the whole file and leaks their names. */
    if (cli_elf_read(&elf, fd) && cli_elf_is_sound(&elf) &&
        (elf.section_count == 0 || cli_elf_section(&elf, ".eh_frame")))
        module->rules = cli_frame_rules_read(fd);
    cli_elf_free(&elf);
    close(fd);
}

/* What libdw will hold, with compressed sections unpacked. */
static uint64_t debug_bytes_of(const struct cli_elf *elf)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < elf->section_count && sum <= MOST_DEBUG_BYTES; i++) {
        const Elf64_Shdr *section = &elf->sections[i];
        if (section->sh_type != SHT_PROGBITS || section->sh_flags & SHF_ALLOC)
            continue;
        uint64_t size = section->sh_size;
        if (section->sh_flags & SHF_COMPRESSED) {
            struct cli_bytes header = cli_elf_bytes(elf, section->sh_offset, sizeof(Elf64_Chdr));
            size = header.at ? ((const Elf64_Chdr *)(void *)header.at)->ch_size : 0;
            free(header.at);
        }
        sum += size <= MOST_DEBUG_BYTES ? size : MOST_DEBUG_BYTES + 1;
    }
    return sum;
}

static void read_debug_info(struct cli_module *module, const struct cli_elf *elf)
{
    uint64_t bytes = debug_bytes_of(elf);
    if (bytes > MOST_DEBUG_BYTES) {
        module->faults |= CLI_MODULE_TOO_LARGE;
        return;
    }
    int shared_fd = cli_debug_file_open_shared(elf, module->path);
    module->debug_info = cli_debug_info_read(elf->fd, shared_fd);
    module->debug_bytes = (size_t)bytes;
    if (shared_fd >= 0)
        close(shared_fd);
}

void cli_module_need_debug_info(struct cli_module *module, const struct cli_mapped_at *mapped)
{
    int fd = module->has_debug_info || cli_libdw_why_absent() ? -1 : open_module(module, mapped);
    module->has_debug_info = true;
    if (fd < 0)
        return;
    struct cli_elf elf;
    if (cli_elf_read(&elf, fd) && !cli_elf_section(&elf, ".debug_info")) {
        int debug_fd = cli_debug_file_open(&elf, module->path);
        if (debug_fd >= 0) {
            cli_elf_free(&elf);
            close(fd);
            fd = debug_fd;
            cli_elf_read(&elf, fd);
        }
    }
    if (cli_elf_section(&elf, ".debug_info") && cli_elf_is_sound(&elf))
        read_debug_info(module, &elf);
    cli_elf_free(&elf);
    close(fd);
}

void cli_module_forget_sites(struct cli_module *module)
{
    free(module->sites.all.at);
    free(module->sites.functions.at);
    free(module->sites.recoveries.at);
    jm_index_free(&module->sites.index);
    module->sites = (struct cli_sites){0};
}

void cli_module_forget(struct cli_module *module)
{
    cli_table_free(&module->table);
    cli_frame_rules_free(module->rules);
    cli_debug_info_free(module->debug_info);
    cli_module_forget_sites(module);
    module->rules = NULL;
    module->debug_info = NULL;
    module->debug_bytes = 0;
    module->has_table = module->has_rules = module->has_debug_info = false;
}

static void free_module(struct cli_module *module)
{
    if (!module)
        return;
    cli_module_forget(module);
    if (module->fd >= 0)
        close(module->fd);
    free(module->path);
    free(module->name);
    free(module);
}

static struct cli_module *find_or_add(struct cli_modules *modules, const char *path,
                                      struct cli_file_version version)
{
    uint32_t hash = jm_hash_under(jm_hash_string(path), (uint32_t)version.modified_ns), number;
    for (size_t cursor = 0; jm_index_next(&modules->index, hash, &cursor, &number);) {
        struct cli_module *known = modules->all.at[number];
        if (same_version(known->version, version) && strcmp(known->path, path) == 0)
            return known;
    }
    struct cli_module *module = calloc(1, sizeof *module);
    const char *slash = strrchr(path, '/');
    if (module)
        *module = (struct cli_module){strdup(path), cli_valid_text(slash ? slash + 1 : path),
                                      version, .fd = -1};
    if (!module || !module->path || !module->name ||
        JM_RESERVE(modules->all, modules->all.count + 1) != 0 ||
        jm_index_add(&modules->index, hash, modules->all.count) != 0) {
        free_module(module);
        return NULL;
    }
    return modules->all.at[modules->all.count++] = module;
}

/*
 * A build makes a program of one name again and again, and it often gets the inode of the last. So
 * if the process is gone, a file that was written a moment ago may not be the one that it ran.
 */
static bool may_be_rebuilt(const struct cli_modules *modules, pid_t pid,
                           struct cli_file_version version)
{
    struct timespec now;
    char program[32];
    clock_gettime(CLOCK_REALTIME, &now);
    jm_format_into(program, sizeof program, "/proc/%d/exe", pid);
    return version.modified_ns > ns_of(modules->began) && version.modified_ns <= ns_of(now) &&
           version.modified_ns > ns_of(now) - LONGEST_DELAY_NS && access(program, F_OK) != 0;
}

static void leave_idle(struct cli_modules *modules, const struct cli_module *module)
{
    size_t kept = 0;
    for (size_t i = 0; i < modules->idle.count; i++) {
        if (modules->idle.at[i] != module)
            modules->idle.at[kept++] = modules->idle.at[i];
    }
    modules->idle.count = kept;
}

int cli_modules_acquire(struct cli_modules *modules, pid_t pid, const struct cli_mapping *mapping,
                        struct cli_module **module)
{
    char path[PATH_MAX];
    jm_format_into(path, sizeof path, "%s", mapping->path);
    if (jm_ends_with_any_case(path, DELETED))
        path[strlen(path) - strlen(DELETED)] = '\0';
    /* A 32-bit process has a vdso of its own. */
    if (strcmp(path, VDSO) == 0 && mapping->start <= UINT32_MAX)
        jm_format_into(path, sizeof path, "[vdso32]");
    struct cli_file_version version = {.inode = mapping->inode};
    struct cli_mapped_at mapped = {pid, mapping->start, mapping->start + mapping->length};
    int fd = path[0] == '/' ? open_mapped(path, mapping->inode, &mapped, &version) : -1;
    if (fd >= 0 && may_be_rebuilt(modules, pid, version)) {
        close(fd);
        fd = -1;
        version = (struct cli_file_version){.inode = mapping->inode};
    }
    *module = find_or_add(modules, path, version);
    if (*module && fd >= 0 && (*module)->fd < 0 &&
        modules->held_descriptors < MOST_HELD_DESCRIPTORS) {
        (*module)->fd = fd;
        modules->held_descriptors++;
    } else if (fd >= 0) {
        close(fd);
    }
    if (!*module)
        return jm_out_of_memory();
    if ((*module)->users++ == 0)
        leave_idle(modules, *module);
    return 0;
}

static size_t idle_bytes(const struct cli_modules *modules)
{
    size_t sum = 0;
    for (size_t i = 0; i < modules->idle.count; i++)
        sum += cli_table_bytes(&modules->idle.at[i]->table) + modules->idle.at[i]->debug_bytes;
    return sum;
}

void cli_modules_release(struct cli_modules *modules, struct cli_module *module)
{
    if (!module || --module->users > 0)
        return;
    if (module->fd >= 0) {
        close(module->fd);
        module->fd = -1;
        modules->held_descriptors--;
    }
    if (module->table.segments.count == 0 || JM_APPEND(modules->idle, module) != 0)
        cli_module_forget(module);
    while (modules->idle.count > MOST_IDLE ||
           (modules->idle.count > 1 && idle_bytes(modules) > MOST_IDLE_BYTES)) {
        cli_module_forget(modules->idle.at[0]);
        JM_DROP_FIRST(modules->idle, 1);
    }
}

void cli_modules_free(struct cli_modules *modules)
{
    for (size_t i = 0; i < modules->all.count; i++)
        free_module(modules->all.at[i]);
    free(modules->all.at);
    free(modules->idle.at);
    jm_index_free(&modules->index);
    *modules = (struct cli_modules){0};
}
