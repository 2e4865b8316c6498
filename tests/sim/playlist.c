#include "sim/playlist.h"

#include "sim/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static struct sim_label *label(struct sim_label **newest, const char *text, size_t length)
{
    struct sim_label *found = *newest;
    while (found && (strncmp(found->text, text, length) != 0 || found->text[length] != '\0'))
        found = found->older;
    if (found)
        return found;
    if (!(found = malloc(sizeof *found)))
        sim_die("malloc");
    *found = (struct sim_label){.text = strndup(text, length), .older = *newest};
    return *newest = found;
}

struct sim_label *sim_playlist_range(struct sim_playlist *list, const char *path)
{
    struct sim_label *inner = NULL;
    for (size_t length = strcspn(path, "/");; length += 1 + strcspn(&path[length + 1], "/")) {
        struct sim_tally *outer = inner ? &inner->tally : NULL;
        inner = label(&list->ranges, path, length);
        inner->tally.parent = outer;
        if (path[length] == '\0')
            return inner;
    }
}

static enum sim_work_kind kind_of(const char *name)
{
    static const char *const names[] = {[SIM_TO_DEVICE] = "Memcpy HtoD",
                                        [SIM_TO_HOST] = "Memcpy DtoH",
                                        [SIM_ON_DEVICE] = "Memcpy DtoD",
                                        [SIM_TO_PEER] = "Memcpy PtoP",
                                        [SIM_SET] = "Memset"};
    for (int kind = SIM_TO_DEVICE; kind <= SIM_SET; kind++) {
        if (strcmp(name, names[kind]) == 0)
            return (enum sim_work_kind)kind;
    }
    return SIM_KERNEL;
}

static struct sim_row read_row(struct sim_playlist *list, char *line, uint64_t *random)
{
    enum { NAME, START, END, STREAM, RANGE, WATTS, COLUMNS };
    const char *cells[COLUMNS];
    for (int i = 0; i < COLUMNS; i++)
        cells[i] = strsep(&line, ",");
    if (!cells[STREAM]) {
        fprintf(stderr, "the row of %s lacks its start, end or stream\n", cells[NAME]);
        exit(2);
    }
    struct sim_label *name = label(&list->names, cells[NAME], strlen(cells[NAME]));
    if (name->part == 0)
        name->part = 0.06 + 0.86 * sim_uniform(random);
    return (struct sim_row){name,
                            sim_playlist_range(list, cells[RANGE] ? cells[RANGE] : "step"),
                            kind_of(cells[NAME]),
                            strtod(cells[START], NULL),
                            strtod(cells[END], NULL),
                            (unsigned)strtoul(cells[STREAM], NULL, 10),
                            cells[WATTS] ? strtod(cells[WATTS], NULL) : 0};
}

static int by_begin(const void *left, const void *right)
{
    const struct sim_row *a = left, *b = right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

void sim_playlist_read(struct sim_playlist *list, const char *path, uint64_t *random)
{
    char *text = sim_read(path), *rest = text;
    size_t lines = 1;
    for (const char *at = text; *at; at++)
        lines += *at == '\n';
    *list = (struct sim_playlist){.rows = calloc(lines, sizeof *list->rows)};
    for (char *line; list->rows && (line = strsep(&rest, "\r\n"));) {
        if (*line && strncmp(line, "name,", 5) != 0)
            list->rows[list->count++] = read_row(list, line, random);
    }
    free(text);
    if (list->count == 0) {
        fprintf(stderr, "%s has no kernels\n", path);
        exit(2);
    }
    qsort(list->rows, list->count, sizeof *list->rows, by_begin);
    for (size_t i = list->count; i-- > 0;) {
        list->rows[i].end -= list->rows[0].begin;
        list->rows[i].begin -= list->rows[0].begin;
    }
}

static void free_labels(struct sim_label *label)
{
    for (struct sim_label *older; label; label = older) {
        older = label->older;
        free(label->text);
        free(label);
    }
}

void sim_playlist_free(struct sim_playlist *list)
{
    free(list->rows);
    free_labels(list->names);
    free_labels(list->ranges);
}

static void write_labels(FILE *file, const char *kind, const struct sim_label *labels)
{
    for (; labels; labels = labels->older) {
        if (*labels->text)
            fprintf(file, "%s,%s,%" PRIu64 ",%.9f,%.9f\n", kind, labels->text, labels->tally.calls,
                    labels->tally.seconds, labels->tally.joules);
    }
}

void sim_playlist_write_truth(const struct sim_playlist *list, const char *path)
{
    FILE *file = fopen(path, "we");
    if (!file)
        sim_die(path);
    fputs("kind,name,calls,seconds,joules\n", file);
    write_labels(file, "kernel", list->names);
    write_labels(file, "range", list->ranges);
    if (fclose(file) != 0)
        sim_die(path);
}
