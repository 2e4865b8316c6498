#include "profile/inbox.h"

#include "base/file.h"
#include "base/index.h"
#include "base/sysfs.h"
#include "clock/clock.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* An empty variable is not an unset one: it hides every GPU. */
static uint32_t hash_settings(const char *const *settings, size_t count)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < count; i++)
        hash = jm_hash_under(settings[i] ? jm_hash_string(settings[i]) : 0, hash);
    return hash;
}

static uint32_t hash_channels(const struct jm_machine_options *options)
{
    const char *const settings[] = {options->sysroot, options->channels};
    return hash_settings(settings, JM_COUNT_OF(settings));
}

static uint32_t hash_devices(const struct jm_machine_options *options)
{
    const char *const settings[] = {options->visible_devices, options->device_order,
                                    options->rocm_devices, options->hip_devices};
    return hash_settings(settings, JM_COUNT_OF(settings));
}

static void describe_clock(struct jm_inbox_page *page)
{
    jm_sysfs_text("/proc/sys/kernel/random/boot_id", NULL, page->boot, sizeof page->boot);
    page->has_counter = (uint32_t)jm_real_time.has_counter();
}

static int open_page(const char *directory, int flags)
{
    char *path = jm_format("%s/page", directory);
    int fd = path ? open(path, O_RDWR | O_CLOEXEC | O_NOFOLLOW | flags, 0600) : -1;
    free(path);
    return fd;
}

static struct jm_inbox_page *map_page(int fd)
{
    void *page =
        mmap(NULL, sizeof(struct jm_inbox_page), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    return page == MAP_FAILED ? NULL : page;
}

int jm_inbox_create(struct jm_inbox *inbox, const char *directory, uint64_t layout,
                    const struct jm_machine_options *options)
{
    struct jm_inbox_page page = {.layout = layout,
                                 .channels_hash = hash_channels(options),
                                 .devices_hash = hash_devices(options),
                                 .shortest_listed = INT64_MAX};
    describe_clock(&page);
    *inbox = (struct jm_inbox){strdup(directory), NULL,
                               open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC),
                               open_page(directory, O_CREAT | O_EXCL)};
    /* It is written before it is mapped, so that a full file system is an error and no SIGBUS. */
    if (inbox->directory && inbox->directory_fd >= 0 && inbox->page_fd >= 0 &&
        flock(inbox->directory_fd, LOCK_EX) == 0 &&
        jm_write_all(inbox->page_fd, &page, sizeof page) == 0 &&
        (inbox->page = map_page(inbox->page_fd)))
        return 0;
    int status = jm_fail_errno("cannot share memory in %s", directory);
    close(inbox->directory_fd);
    close(inbox->page_fd);
    free(inbox->directory);
    *inbox = (struct jm_inbox){0};
    return status;
}

void jm_inbox_end(struct jm_inbox *inbox)
{
    if (!inbox->page)
        return;
    inbox->page->has_ended = true;
    munmap(inbox->page, sizeof *inbox->page);
    close(inbox->directory_fd);
    close(inbox->page_fd);
    free(inbox->directory);
    *inbox = (struct jm_inbox){0};
}

bool jm_inbox_has_members(const struct jm_inbox *inbox)
{
    if (flock(inbox->page_fd, LOCK_EX | LOCK_NB) != 0)
        return true;
    flock(inbox->page_fd, LOCK_UN);
    return false;
}

/* The page is tried last, since locking that of a live `run` would keep a program from joining. */
bool jm_inbox_is_abandoned(const char *directory)
{
    int fd = open(directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int page_fd = fd >= 0 && flock(fd, LOCK_SH | LOCK_NB) == 0 ? open_page(directory, 0) : -1;
    bool is_abandoned = page_fd >= 0 && flock(page_fd, LOCK_EX | LOCK_NB) == 0;
    if (page_fd >= 0)
        close(page_fd);
    if (fd >= 0)
        close(fd);
    return is_abandoned;
}

bool jm_inbox_join(struct jm_inbox *inbox, const char *directory, uint64_t layout)
{
    struct jm_inbox_page here = {0}, *page = NULL;
    struct stat status;
    int fd = open_page(directory, 0);
    if (fd < 0)
        return false;
    /* Root could open the page of another user's `run`, which then could not open root's segment.
     */
    if (fstat(fd, &status) == 0 && status.st_size == sizeof *page && status.st_uid == geteuid() &&
        flock(fd, LOCK_SH | LOCK_NB) == 0)
        page = map_page(fd);
    close(fd);
    describe_clock(&here);
    if (page && page->layout == layout && memcmp(page->boot, here.boot, sizeof here.boot) == 0 &&
        page->has_counter == here.has_counter && (inbox->directory = strdup(directory)))
        inbox->page = page;
    else if (page)
        munmap(page, sizeof *page);
    return inbox->page != NULL;
}

enum jm_run_state jm_inbox_run_state(const struct jm_inbox *inbox)
{
    if (inbox->page->has_ended)
        return JM_RUN_HAS_GONE;
    int fd = open(inbox->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (fd < 0)
        return JM_RUN_IS_OUT_OF_REACH;
    bool is_locked = flock(fd, LOCK_SH | LOCK_NB) != 0;
    close(fd);
    return is_locked ? JM_RUN_IS_THERE : JM_RUN_HAS_GONE;
}

void jm_inbox_offer(struct jm_inbox *inbox, const struct jm_machine *machine,
                    jm_channel_set channels)
{
    const struct jm_channel *estimate = jm_machine_find(machine, JM_KIND_ESTIMATE, 0);
    inbox->page->has_energy = channels != 0;
    inbox->page->estimates_beside = estimate && estimate->selected && !estimate->in_total;
    JM_FOR_EACH_CHANNEL (c, channels)
        inbox->page->offered[c] = jm_hash_string(machine->channels.at[c].name);
}

bool jm_inbox_covers(const struct jm_inbox *inbox, const struct jm_machine *machine)
{
    JM_FOR_EACH_CHANNEL (c, jm_machine_readable(machine)) {
        uint32_t hash = jm_hash_string(machine->channels.at[c].name);
        bool is_covered = !machine->channels.at[c].in_total;
        for (size_t i = 0; i < JM_MAX_CHANNELS; i++)
            is_covered |= inbox->page->offered[i] == hash;
        if (!is_covered)
            return false;
    }
    return true;
}

bool jm_inbox_has_other_channels(const struct jm_inbox *inbox,
                                 const struct jm_machine_options *options)
{
    return hash_channels(options) != inbox->page->channels_hash;
}

bool jm_inbox_has_other_devices(const struct jm_inbox *inbox,
                                const struct jm_machine_options *options)
{
    return hash_devices(options) != inbox->page->devices_hash;
}
