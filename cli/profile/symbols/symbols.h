/* Turns sampled addresses into functions. It follows the address spaces of processes, by pid, and
 * must be told of their changes in the order in which they happened. One thread at a time may use
 * it. A file that is damaged or gone costs only its names, so the one error is -ENOMEM. */
#ifndef CLI_PROFILE_SYMBOLS_SYMBOLS_H
#define CLI_PROFILE_SYMBOLS_SYMBOLS_H

#include "cli/profile/symbols/mapping.h"

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct cli_symbols;

/* Owned: cli_symbols_free. */
int cli_symbols_new(struct cli_symbols **symbols);
void cli_symbols_free(struct cli_symbols *symbols);

/* Every pid is that of a process, never of one of its other threads. */
int cli_symbols_map(struct cli_symbols *symbols, pid_t pid, const struct cli_mapping *mapping);
/* Does nothing if the two are equal, as they are for a new thread. */
int cli_symbols_fork(struct cli_symbols *symbols, pid_t parent, pid_t child);
void cli_symbols_exec(struct cli_symbols *symbols, pid_t pid);
/* For the end of the process's last thread. */
void cli_symbols_exit(struct cli_symbols *symbols, pid_t pid);
/* Reads the present mappings of a running process. Also fails with -ESRCH or -EACCES. */
int cli_symbols_attach(struct cli_symbols *symbols, pid_t pid);

/* Functions are numbered from 0 as they are first met, and one function has the same number in
 * every process. Every address has a function, if only "[unknown]". This gives the function that
 * the compiler emitted, and not one that was inlined into it. */
int cli_symbols_find(struct cli_symbols *symbols, pid_t pid, uint64_t address, uint32_t *function);
size_t cli_symbols_count(const struct cli_symbols *symbols);

/* NULL if this build can unwind stacks. Otherwise a sentence on why not, with the remedy. */
const char *cli_symbols_why_no_stacks(void);
/* For perf_event_attr.sample_regs_user. 0 if this build cannot unwind. */
uint64_t cli_symbols_register_mask(void);

struct cli_stack_sample {
    pid_t pid;
    uint64_t address;
    const uint64_t *registers; /* one for each bit of the mask; NULL unless the ABI is 64-bit */
    const void *stack;         /* the copy, which begins at the stack pointer */
    size_t stack_size;         /* its valid part: the record's dyn_size */
};

enum { CLI_STACK_DEPTH = 256 };

struct cli_stack {
    uint32_t functions[CLI_STACK_DEPTH]; /* from the leaf to the root, with inlined functions */
    size_t count;                        /* at least 1 */
    bool cut;                            /* the root was not reached */
};

/* Where it cannot unwind, the stack is the leaf alone, and cut. */
int cli_symbols_unwind(struct cli_symbols *symbols, const struct cli_stack_sample *sample,
                       struct cli_stack *stack);

/* The strings are borrowed until cli_symbols_free. They are valid UTF-8, and otherwise untrusted.
 */
struct cli_function_name {
    const char *name;   /* demangled. Stripped code is "liblzma.so.5+0x1a2b0" */
    const char *module; /* the file's name without its directory, or "[jit]" and the like */
    const char *file;   /* of the source; NULL if unknown */
    unsigned line;      /* where the function is declared; 0 if unknown */
};

/* For when the sampling is over, since some runtimes name their code only as they exit. Several
 * functions may turn out to have the same name and module. */
int cli_symbols_describe(struct cli_symbols *symbols, uint32_t function,
                         struct cli_function_name *name);

/* Sentences for the user, complete once all functions are described. NULL past the last. Borrowed
 * until cli_symbols_free. */
const char *cli_symbols_warning(struct cli_symbols *symbols, size_t index);

#endif
