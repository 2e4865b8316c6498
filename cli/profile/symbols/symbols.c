#include "cli/profile/symbols/symbols.h"

#include "base/string_list.h"
#include "base/utf8.h"
#include "cli/profile/symbols/demangle.h"
#include "cli/profile/symbols/lookup.h"
#include "cli/profile/symbols/spaces.h"

#include <stdlib.h>
#include <string.h>

#define UNKNOWN "[unknown]"

struct cli_symbols {
    struct cli_spaces spaces;
    struct cli_catalogue catalogue;
    struct cli_jit_totals jit;
    struct cli_cxx_demangler cxx;
    uint64_t samples;
    bool has_finished_jits;
    jm_strings warnings;
};

int cli_symbols_new(struct cli_symbols **symbols)
{
    *symbols = calloc(1, sizeof **symbols);
    if (!*symbols)
        return jm_out_of_memory();
    clock_gettime(CLOCK_REALTIME, &(*symbols)->spaces.modules.began);
    return 0;
}

void cli_symbols_free(struct cli_symbols *symbols)
{
    if (!symbols)
        return;
    cli_cxx_demangler_close(&symbols->cxx);
    cli_spaces_free(&symbols->spaces);
    cli_catalogue_free(&symbols->catalogue);
    jm_strings_free(&symbols->warnings);
    free(symbols);
}

int cli_symbols_map(struct cli_symbols *symbols, pid_t pid, const struct cli_mapping *mapping)
{
    return cli_spaces_map(&symbols->spaces, pid, mapping);
}

void cli_symbols_exit(struct cli_symbols *symbols, pid_t pid)
{
    const struct cli_space *space = cli_spaces_find(&symbols->spaces, pid);
    if (space)
        cli_jit_finish(space->jit, &symbols->catalogue);
    cli_spaces_remove(&symbols->spaces, pid);
}

void cli_symbols_exec(struct cli_symbols *symbols, pid_t pid)
{
    cli_symbols_exit(symbols, pid);
}

int cli_symbols_fork(struct cli_symbols *symbols, pid_t parent, pid_t child)
{
    if (parent == child)
        return 0;
    /* The record of an earlier process's exit may have been lost. */
    cli_symbols_exit(symbols, child);
    return cli_spaces_copy(&symbols->spaces, parent, child);
}

int cli_symbols_attach(struct cli_symbols *symbols, pid_t pid)
{
    return cli_spaces_read_proc(&symbols->spaces, pid);
}

static int find_outside_files(struct cli_symbols *symbols, struct cli_space *space,
                              const struct cli_area *area, uint64_t address, uint32_t *function)
{
    if (!space || !area)
        return cli_catalogue_number(&symbols->catalogue, UNKNOWN, UNKNOWN, function);
    if (!space->jit && !(space->jit = cli_jit_new(space->pid, space->not_before, &symbols->jit)))
        return jm_out_of_memory();
    symbols->has_finished_jits = false;
    return cli_jit_find(space->jit, &symbols->catalogue, symbols->samples, address, function);
}

int cli_symbols_find(struct cli_symbols *symbols, pid_t pid, uint64_t address, uint32_t *function)
{
    struct cli_space *space = cli_spaces_find(&symbols->spaces, pid);
    const struct cli_area *area = cli_space_area(space, address);
    symbols->samples++;
    if (!area || !area->module)
        return find_outside_files(symbols, space, area, address, function);
    return cli_lookup_function(&symbols->catalogue, area->module,
                               &(struct cli_mapped_at){pid, area->start, area->end},
                               address - area->start + area->offset, function);
}

size_t cli_symbols_count(const struct cli_symbols *symbols)
{
    return symbols->catalogue.functions.count;
}

const char *cli_symbols_why_no_stacks(void)
{
    if (cli_libdw_why_absent())
        return cli_libdw_why_absent();
    return cli_frame_register_mask() == 0 ? "stacks can be unwound only on x86-64 and aarch64"
                                          : NULL;
}

uint64_t cli_symbols_register_mask(void)
{
    return cli_libdw_why_absent() ? 0 : cli_frame_register_mask();
}

/* Adds the functions at an address to the stack, and tells how to go on from there. */
static int add_frame(struct cli_symbols *symbols, struct cli_space *space, uint64_t address,
                     struct cli_stack *stack, struct cli_site *site,
                     const struct cli_recovery **recoveries)
{
    const struct cli_area *area = cli_space_area(space, address);
    *site = (struct cli_site){.kind = CLI_FRAME_UNKNOWN};
    if (!area || !area->module)
        return find_outside_files(symbols, space, area, address, &stack->functions[stack->count++]);
    const struct cli_site *found;
    if (cli_lookup_site(&symbols->catalogue, area->module,
                        &(struct cli_mapped_at){space->pid, area->start, area->end},
                        address - area->start + area->offset, &found) != 0)
        return -ENOMEM;
    const struct cli_sites *sites = &area->module->sites;
    *site = *found;
    *recoveries = site->recovery_count > 0 ? &sites->recoveries.at[site->first_recovery] : NULL;
    for (size_t i = 0; i < site->function_count && stack->count < CLI_STACK_DEPTH; i++)
        stack->functions[stack->count++] = sites->functions.at[site->first_function + i];
    return 0;
}

int cli_symbols_unwind(struct cli_symbols *symbols, const struct cli_stack_sample *sample,
                       struct cli_stack *stack)
{
    struct cli_space *space = cli_spaces_find(&symbols->spaces, sample->pid);
    struct cli_frame frame;
    cli_frame_begin(&frame, sample->address, cli_libdw_why_absent() ? NULL : sample->registers,
                    sample->stack, sample->stack_size);
    symbols->samples++;
    stack->count = 0;
    stack->cut = true;
    for (uint64_t address = sample->address;;) {
        struct cli_site site;
        const struct cli_recovery *recoveries = NULL;
        int status = add_frame(symbols, space, address, stack, &site, &recoveries);
        if (status != 0 || stack->count == CLI_STACK_DEPTH || frame.known == 0)
            return status;
        if (site.kind == CLI_FRAME_ROOT) {
            stack->cut = false;
            return 0;
        }
        const struct cli_sampled_function *function =
            &symbols->catalogue.functions.at[stack->functions[stack->count - 1]];
        bool has_caller = site.kind != CLI_FRAME_UNKNOWN
                              ? cli_frame_step(&frame, recoveries, site.recovery_count)
                          : jm_starts_with(function->symbol, "py::")
                              ? cli_frame_leave_trampoline(&frame, address != frame.address)
                              : cli_frame_follow_pointer(&frame);
        if (!has_caller)
            return 0;
        /* A return address is just past the call, which may be its function's last instruction. */
        address = frame.address - (site.kind != CLI_FRAME_SIGNAL);
        if (!cli_space_area(space, address))
            return 0;
    }
}

static int finish_jits(struct cli_symbols *symbols)
{
    int status = 0;
    for (size_t i = 0; status == 0 && !symbols->has_finished_jits && i < symbols->spaces.all.count;
         i++)
        status = cli_jit_finish(symbols->spaces.all.at[i].jit, &symbols->catalogue);
    symbols->has_finished_jits = true;
    return status;
}

int cli_symbols_describe(struct cli_symbols *symbols, uint32_t function,
                         struct cli_function_name *name)
{
    struct cli_sampled_function *known = &symbols->catalogue.functions.at[function];
    if (finish_jits(symbols) != 0 ||
        (known->module && cli_lookup_sources(&symbols->catalogue, known->module) != 0))
        return -ENOMEM;
    if (!known->name) {
        struct jm_text text = {0};
        cli_demangle(&symbols->cxx, known->symbol, &text);
        known->name = text.failed ? NULL : cli_valid_text(jm_text_string(&text));
        jm_text_free(&text);
    }
    *name = (struct cli_function_name){known->name, known->module_name, known->file, known->line};
    return known->name ? 0 : jm_out_of_memory();
}

/* `format` takes a list of the files with that fault. */
static void warn_of_files(struct cli_symbols *symbols, unsigned fault, const char *format)
{
    enum { MOST_LISTED = 3 };
    const struct cli_modules *modules = &symbols->spaces.modules;
    const char *listed[MOST_LISTED];
    size_t count = 0, others = 0;
    struct jm_text list = {0};
    for (size_t i = 0; i < modules->all.count; i++) {
        const struct cli_module *module = modules->all.at[i];
        bool is_new = module->faults & fault;
        for (size_t j = 0; is_new && j < count; j++)
            is_new = strcmp(listed[j], module->name) != 0;
        if (is_new && count == MOST_LISTED) {
            others++;
        } else if (is_new) {
            jm_text_add(&list, count > 0 ? ", " : "");
            jm_utf8_add_printable(&list, module->name);
            listed[count++] = module->name;
        }
    }
    if (others > 0)
        jm_text_printf(&list, " and %zu more", others);
    if (count > 0)
        jm_strings_add(&symbols->warnings, jm_format(format, jm_text_string(&list)));
    jm_text_free(&list);
}

static void gather_warnings(struct cli_symbols *symbols)
{
    warn_of_files(symbols, CLI_MODULE_GONE,
                  "Code in %s is shown by its offset, because the file was deleted, changed or "
                  "closed to this user before its names were read.");
    warn_of_files(symbols, CLI_MODULE_UNREADABLE,
                  "Code in %s may lack its names, because the file is damaged or is not a "
                  "64-bit ELF file.");
    /* The rows name these files. A list would differ between a job's ranks, and so be repeated. */
    bool has_stripped = false;
    for (size_t i = 0; i < symbols->spaces.modules.all.count; i++)
        has_stripped |= symbols->spaces.modules.all.at[i]->faults & CLI_MODULE_STRIPPED;
    if (has_stripped)
        jm_strings_add(&symbols->warnings,
                       strdup("Some functions are shown as a file and an offset, because their "
                              "names were stripped. "
                              "Install that file's debug symbols, or build it without stripping."));
    warn_of_files(symbols, CLI_MODULE_TOO_LARGE,
                  "There are no source lines or inlined functions for %s, because the debug "
                  "information is larger than 512 MB. Building with -g1 makes it smaller.");
    if (symbols->jit.has_unnamed)
        jm_strings_add(&symbols->warnings,
                       strdup("Some code that was compiled at run time has no name. Have the "
                              "runtime write a perf map: for Node use --perf-basic-prof, and "
                              "for Java -XX:+UnlockDiagnosticVMOptions "
                              "-XX:+DumpPerfMapAtExit."));
    if (symbols->jit.has_bad_lines)
        jm_strings_add(&symbols->warnings,
                       strdup("Some lines of a perf map in /tmp were skipped, because it is "
                              "damaged or too large, so some compiled code may lack its name."));
    if (symbols->cxx.is_missing)
        jm_strings_add(&symbols->warnings,
                       strdup("C++ names are shown as the compiler encoded them. Install "
                              "libstdc++ to have them decoded."));
}

const char *cli_symbols_warning(struct cli_symbols *symbols, size_t index)
{
    if (symbols->warnings.count == 0)
        gather_warnings(symbols);
    return index < symbols->warnings.count ? symbols->warnings.at[index] : NULL;
}
