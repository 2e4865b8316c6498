#include "result/kernels.h"

#include <stdlib.h>
#include <string.h>

static const char IDLE_NAME[] = "[idle and other programs]";

static void free_row(struct jm_result_kernel *row)
{
    free(row->name);
    free(row->demangled);
    free(row->channel);
    free(row->members.at);
}

void jm_result_kernels_free(struct jm_result_kernels *kernels)
{
    for (size_t list = 0; list < JM_KERNEL_LISTS; list++) {
        for (size_t i = 0; i < kernels->lists[list].count; i++)
            free_row(&kernels->lists[list].at[i]);
        free(kernels->lists[list].at);
        jm_index_free(&kernels->lists[list].index);
    }
    *kernels = (struct jm_result_kernels){0};
}

/* What tells a row from the others of its list. Its strings and members are borrowed. */
static struct jm_result_kernel key_of(const char *channel, const char *name, uint32_t region)
{
    return (struct jm_result_kernel){
        .name = (char *)name, .channel = (char *)channel, .region = region, .energy = JM_MISSING};
}

static uint32_t hash_of(const struct jm_result_kernel *key)
{
    return jm_hash_under(jm_hash_string(key->name) ^ jm_hash_string(key->channel), key->region);
}

static struct jm_result_kernel *find(const struct jm_kernel_rows *rows,
                                     const struct jm_result_kernel *key)
{
    uint32_t hash = hash_of(key), item;
    size_t members = key->members.count;
    for (size_t cursor = 0; jm_index_next(&rows->index, hash, &cursor, &item);) {
        struct jm_result_kernel *row = &rows->at[item];
        if (row->region == key->region && strcmp(row->name, key->name) == 0 &&
            strcmp(row->channel, key->channel) == 0 && row->members.count == members &&
            (members == 0 ||
             memcmp(row->members.at, key->members.at, members * sizeof *key->members.at) == 0))
            return row;
    }
    return NULL;
}

static struct jm_result_kernel *add(struct jm_kernel_rows *rows, struct jm_result_kernel row,
                                    enum jm_kernel_kind kind)
{
    row.kind = kind;
    row.name = strdup(row.name);
    row.channel = strdup(row.channel);
    if (JM_DUPLICATE(row.members) != 0 || !row.name || !row.channel ||
        JM_RESERVE(*rows, rows->count + 1) != 0 ||
        jm_index_add(&rows->index, hash_of(&row), rows->count) != 0) {
        free_row(&row);
        jm_error_set("out of memory");
        return NULL;
    }
    rows->at[rows->count] = row;
    return &rows->at[rows->count++];
}

const struct jm_result_kernel *jm_kernel_find(const struct jm_kernel_rows *rows,
                                              const char *channel, const char *name)
{
    struct jm_result_kernel key = key_of(channel, name ? name : IDLE_NAME, JM_TOP_LEVEL);
    return find(rows, &key);
}

struct jm_result_kernel *jm_kernel_row(struct jm_result_kernels *kernels, const char *channel,
                                       const char *name)
{
    struct jm_kernel_rows *rows = &kernels->lists[JM_KERNELS];
    struct jm_result_kernel key = key_of(channel, name ? name : IDLE_NAME, JM_TOP_LEVEL),
                            *found = find(rows, &key);
    return found ? found : add(rows, key, name ? jm_kernel_kind_of(name) : JM_KERNEL_IDLE);
}

struct jm_result_kernel *jm_kernel_sum(struct jm_result_kernels *kernels, const char *channel,
                                       enum jm_kernel_kind kind)
{
    struct jm_kernel_rows *rows = &kernels->lists[JM_KERNEL_SUMS];
    struct jm_result_kernel key = key_of(channel, jm_kernel_kind_names[kind], JM_TOP_LEVEL),
                            *found = find(rows, &key);
    return found ? found : add(rows, key, kind);
}

struct jm_result_kernel *jm_kernel_launch(struct jm_result_kernels *kernels, const char *channel,
                                          const char *name, uint32_t region)
{
    struct jm_kernel_rows *rows = &kernels->lists[JM_LAUNCHES];
    struct jm_result_kernel key = key_of(channel, name, region), *found = find(rows, &key);
    const struct jm_result_kernel *kernel = found ? NULL : jm_kernel_row(kernels, channel, name);
    return kernel ? add(rows, key, kernel->kind) : found;
}

static int ascending(const void *first, const void *second)
{
    uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    return (a > b) - (a < b);
}

struct jm_result_kernel *jm_kernel_group(struct jm_result_kernels *kernels, const uint32_t *members,
                                         size_t count)
{
    const struct jm_result_kernel *all = kernels->lists[JM_KERNELS].at;
    struct jm_result_kernel key = key_of(all[members[0]].channel, NULL, JM_TOP_LEVEL);
    key.members.at = (uint32_t *)members;
    key.members.count = count;
    if (JM_DUPLICATE(key.members) != 0)
        return NULL;
    qsort(key.members.at, count, sizeof *members, ascending);
    key.name = all[key.members.at[0]].name;
    for (size_t i = 0; i < count; i++) {
        key.calls += all[key.members.at[i]].calls;
        key.seconds += all[key.members.at[i]].seconds;
    }
    struct jm_result_kernel *group = find(&kernels->lists[JM_KERNEL_GROUPS], &key);
    group = group ? group : add(&kernels->lists[JM_KERNEL_GROUPS], key, JM_KERNEL_OTHER);
    free(key.members.at);
    return group;
}
