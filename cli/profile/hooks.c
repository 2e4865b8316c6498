#include "cli/profile/hooks.h"

#include "api/kernel_sink.h"
#include "base/adapters.h"
#include "base/launcher.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* In a larger job, a row for each rank under each MPI call would bury the report. */
enum { MOST_RANKS_SHOWN = 256 };

struct hook {
    unsigned by;
    const char *name;  /* as its adapter gives it */
    const char *label; /* as people write it */
    const char *rows;  /* what it adds to the report */
    const char *file;
    const char *variables[2]; /* each of them must name the adapter */
    int (*set)(cli_environment *environment, const char *path); /* anything else, or NULL */
};

/* Without a group, ITT's static part calls nothing. */
static int choose_itt_tasks(cli_environment *environment, const char *path)
{
    (void)path;
    return cli_environment_set(environment, "INTEL_ITTNOTIFY_GROUPS", "structure");
}

static int add_to_list(cli_environment *environment, const char *variable, const char *item,
                       size_t length)
{
    const char *old = getenv(variable);
    char *list = jm_format("%s%s%.*s", old ? old : "", old && *old ? ":" : "", (int)length, item);
    int status = list ? cli_environment_set(environment, variable, list) : jm_out_of_memory();
    free(list);
    return status;
}

/* Before any other tool of PMPI's, which may call the MPI library directly and so leave us out. */
static int preload(cli_environment *environment, const char *path)
{
    const char *old = getenv("LD_PRELOAD"), *file = strrchr(path, '/') + 1;
    bool shows_ranks = jm_launcher_job().ranks <= MOST_RANKS_SHOWN;
    /* LD_PRELOAD has no way to quote a space. */
    bool has_space = strchr(path, ' ');
    char *list =
        jm_format("%s%s%s", has_space ? file : path, old && *old ? ":" : "", old ? old : "");
    const char *order = "verify_asan_link_order=0"; /* or AddressSanitizer stops its program */
    bool failed = !list || cli_environment_set(environment, "LD_PRELOAD", list) != 0 ||
                  (has_space && add_to_list(environment, "LD_LIBRARY_PATH", path,
                                            (size_t)(file - 1 - path)) != 0) ||
                  add_to_list(environment, "ASAN_OPTIONS", order, strlen(order)) != 0 ||
                  cli_environment_set(environment, JM_RANKS_VARIABLE, shows_ranks ? "1" : "") != 0;
    free(list);
    return failed ? jm_out_of_memory() : 0;
}

/* Kokkos 3.4 knows only the second variable, and later releases stop if the two differ. */
static const struct hook HOOKS[] = {
    {CLI_BY_KERNELS, "cupti", "CUPTI", "kernels", JM_KERNEL_TRACER_LIBRARY,
     .variables = {"CUDA_INJECTION64_PATH"}},
    {CLI_BY_RANGES, "nvtx", "NVTX", "NVTX ranges", "libjoulemark_nvtx.so",
     .variables = {"NVTX_INJECTION64_PATH"}},
    {CLI_BY_RANGES, "itt", "ITT", "ITT tasks", "libjoulemark_itt.so",
     .variables = {"INTEL_LIBITTNOTIFY64"}, choose_itt_tasks},
    {CLI_BY_RANGES, "kokkos", "Kokkos", "Kokkos regions", "libjoulemark_kokkos.so",
     .variables = {"KOKKOS_TOOLS_LIBS", "KOKKOS_PROFILE_LIBRARY"}},
    {CLI_BY_MPI, "mpi", "MPI", "MPI calls", "libjoulemark_pmpi.so", .set = preload},
};

/* A preloaded library costs every process something, so it is not for just any program. */
static bool is_mpi_job(char *const *program)
{
    static const char *const launchers[] = {"mpirun", "mpiexec", "orterun", "prterun", "srun"};
    const char *slash = strrchr(program[0], '/'), *name = slash ? slash + 1 : program[0];
    for (size_t i = 0; i < JM_COUNT_OF(launchers); i++) {
        size_t length = strlen(launchers[i]);
        /* Such as mpirun.openmpi and mpiexec_mpt. */
        if (jm_starts_with(name, launchers[i]) && strchr("._-", name[length]))
            return true;
    }
    return jm_launcher_is_mpi();
}

/* The variable through which the user has given this hook to another tool, or NULL. */
static const char *taken_through(const struct hook *hook)
{
    for (size_t i = 0; i < JM_COUNT_OF(hook->variables) && hook->variables[i]; i++) {
        const char *value = getenv(hook->variables[i]);
        if (value && *value && !jm_ends_with_any_case(value, hook->file))
            return hook->variables[i];
    }
    return NULL;
}

static int set_hook(const struct hook *hook, const char *path, cli_environment *environment)
{
    int status = hook->set ? hook->set(environment, path) : 0;
    for (size_t i = 0; i < JM_COUNT_OF(hook->variables) && hook->variables[i] && status == 0; i++)
        status = cli_environment_set(environment, hook->variables[i], path);
    return status;
}

/* "A", "A and B" or "A, B and C", for free(). */
static char *list_labels(unsigned chosen)
{
    struct jm_text list = {0};
    for (size_t h = 0; h < JM_COUNT_OF(HOOKS); h++) {
        if (chosen & 1U << h)
            jm_text_printf(&list, "%s%s",
                           list.length == 0    ? ""
                           : chosen >> (h + 1) ? ", "
                                               : " and ",
                           HOOKS[h].label);
    }
    return jm_text_take(&list);
}

static int warn_of_absent(struct cli_hooks *hooks, unsigned absent)
{
    char *labels = list_labels(absent);
    int status = jm_strings_add(
        &hooks->warnings,
        labels ? jm_format("the program's use of %s was not followed, because joulemark's adapters "
                           "were not found. Install them with the command, or name their directory "
                           "in " JM_ADAPTERS_VARIABLE ".",
                           labels)
               : NULL);
    free(labels);
    return status;
}

int cli_hooks_set(struct cli_hooks *hooks, unsigned by, char *const *program,
                  cli_environment *environment)
{
    unsigned wanted = by ? by : CLI_BY_KERNELS | CLI_BY_RANGES, absent = 0;
    int status = 0;
    if (!by && is_mpi_job(program))
        wanted |= CLI_BY_MPI;
    hooks->asked = by;
    for (size_t h = 0; h < JM_COUNT_OF(HOOKS) && status == 0; h++) {
        const struct hook *hook = &HOOKS[h];
        if (!(hook->by & wanted))
            continue;
        const char *variable = taken_through(hook);
        char *path = variable ? NULL : jm_adapter_find(hook->file);
        if (variable) {
            status = jm_strings_add(
                &hooks->warnings,
                jm_format("any %s are missing, because %s names another tool: %s. Unset it to "
                          "see them.",
                          hook->rows, variable, getenv(variable)));
        } else if (path) {
            status = set_hook(hook, path, environment);
            hooks->set |= 1U << h;
        } else if (by) {
            absent |= 1U << h;
        }
        free(path);
    }
    return status == 0 && absent ? warn_of_absent(hooks, absent) : status;
}

/* Takes one line of the log, and adds its hook to those that were `heard` from. */
static int take_event(char *line, unsigned *heard, struct jm_result *result)
{
    char *event = strchr(line, ' ');
    line[strcspn(line, "\n")] = '\0';
    if (!event || !event[1])
        return 0;
    *event++ = '\0';
    for (size_t h = 0; h < JM_COUNT_OF(HOOKS); h++) {
        if (strcmp(line, HOOKS[h].name) != 0)
            continue;
        *heard |= 1U << h;
        if (*event != JM_HOOK_FIRED)
            return jm_result_warn(result, "%s%s are missing, because %s.",
                                  *event == JM_HOOK_INCOMPLETE ? "some " : "", HOOKS[h].rows,
                                  event + 1);
    }
    return 0;
}

static int read_log(const char *directory, unsigned *heard, struct jm_result *result)
{
    char *path = jm_format("%s/" JM_HOOK_LOG, directory), *line = NULL;
    FILE *log = path ? fopen(path, "re") : NULL;
    int status = path ? 0 : jm_out_of_memory();
    for (size_t size = 0; log && status == 0 && getline(&line, &size, log) > 0;)
        status = take_event(line, heard, result);
    if (log)
        fclose(log);
    free(line);
    free(path);
    return status;
}

static const char *explain_silence(unsigned by, bool are_all_silent)
{
    if (by == CLI_BY_KERNELS)
        return ", so there are no kernels: no process of the program started CUDA";
    if (by == CLI_BY_MPI)
        return ": no process of the program called a shared MPI library on this node";
    return are_all_silent ? ", so the program has no ranges. PyTorch marks its operators only "
                            "inside torch.autograd.profiler.emit_nvtx() or emit_itt()"
                          : "";
}

static int warn_of_silence(const struct cli_hooks *hooks, unsigned by, unsigned heard,
                           struct jm_result *result)
{
    unsigned all = 0;
    for (size_t h = 0; h < JM_COUNT_OF(HOOKS); h++)
        all |= HOOKS[h].by == by ? 1U << h : 0;
    unsigned silent = all & hooks->set & ~heard;
    if (!(hooks->asked & by) || !silent)
        return 0;
    char *labels = list_labels(silent);
    int status = labels ? jm_result_warn(result, "the %s hook%s never fired%s.", labels,
                                         silent & (silent - 1) ? "s" : "",
                                         explain_silence(by, silent == all))
                        : jm_out_of_memory();
    free(labels);
    return status;
}

int cli_hooks_conclude(const struct cli_hooks *hooks, const char *directory,
                       struct jm_result *result)
{
    unsigned heard = 0;
    int status = directory ? read_log(directory, &heard, result) : 0;
    for (size_t i = 0; i < hooks->warnings.count && status == 0; i++)
        status = jm_result_warn(result, "%s", hooks->warnings.at[i]);
    /* Without a directory, the adapters could not have told us. */
    for (unsigned by = CLI_BY_KERNELS; by <= CLI_BY_MPI && directory && status == 0; by <<= 1)
        status = warn_of_silence(hooks, by, heard, result);
    return status;
}

void cli_hooks_free(struct cli_hooks *hooks)
{
    jm_strings_free(&hooks->warnings);
}
