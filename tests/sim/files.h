/* Files for simulated machines and tests. Failures end the program. */
#ifndef SIM_FILES_H
#define SIM_FILES_H

#include <stdbool.h>
#include <stddef.h>

/* While the simulator does its own work, which no fault is meant for. */
extern _Thread_local volatile bool sim_is_at_work;

_Noreturn void sim_die(const char *what);

/* Before the first directory is made: puts them all in memory, where that can be done. */
void sim_prefer_memory(void);

/* A new directory, which is removed at exit. Borrowed until the next call but seven. */
const char *sim_directory(void);

/* Borrowed until the next call but fifteen. */
const char *sim_path(const char *directory, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* These make the directories on the way. */
void sim_write(const char *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
void sim_write_at(const char *path, long long offset, const void *bytes, size_t length);

/* A string for free(). */
char *sim_read(const char *path);

/* Writes the files that `joulemark sensors --record` noted, under `root`. */
void sim_rebuild(const char *root, const char *record);

void sim_remove(const char *path);

#endif
