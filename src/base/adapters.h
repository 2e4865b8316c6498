/* Where the adapters are, and how they tell `joulemark profile` what became of them. */
#ifndef JM_BASE_ADAPTERS_H
#define JM_BASE_ADAPTERS_H

/* Names their directory, for a program that cannot tell, such as a statically linked one. */
#define JM_ADAPTERS_VARIABLE "JOULEMARK_ADAPTERS"

/* Not empty if `profile` wants a row for the rank under each MPI call. */
#define JM_RANKS_VARIABLE "JOULEMARK_RUN_RANKS"

/*
 * The absolute path of an adapter such as "libjoulemark_nvtx.so", for free(), or NULL. Adapters lie
 * beside the shared library. That is looked for relative to the file that holds this code, so a
 * build tree, an installed tree that has been moved and a wheel all work.
 */
char *jm_adapter_find(const char *file);

/*
 * A file in the directory of JM_COLLECT_VARIABLE. Each process adds lines of a hook's name, a
 * space, the letter of an event and a reason.
 */
#define JM_HOOK_LOG "hooks"

enum jm_hook_event {
    JM_HOOK_FIRED = 'F',      /* the program has used it */
    JM_HOOK_STOOD_DOWN = 'S', /* it gave way to another tool */
    JM_HOOK_INCOMPLETE = 'I', /* it goes on, but has left something out */
    JM_HOOK_FAILED = 'X'
};

#endif
