/* Finds the functions at an address in DWARF's tree. libdw's own search walks a whole unit each
 * time, and needs a table that clang does not write, so units and their functions are indexed
 * here. An extent's item is the offset of its entry in the tree. */
#include "cli/profile/symbols/extents.h"
#include "cli/profile/symbols/libdw.h"
#include "cli/profile/symbols/libdw_functions.h"

#include <stdlib.h>
#include <string.h>

/* Of namespaces, classes and blocks within each other. */
enum { DEEPEST = 256 };

struct unit {
    Dwarf_Off offset;
    bool is_indexed;
    cli_extents functions;
};

struct file {
    Elf *elf;
    Dwarf *dwarf;
};

struct cli_debug_info {
    struct file own, shared;
    JM_ARRAY(struct unit) units;
    cli_extents unit_extents; /* the item is a position in `units` */
};

/* libdw 0.188 reads past a section whose last string has no end. The bytes are our own copy. In a
 * sound file the last is already 0, or belongs to a unit that has no functions. */
static void end_strings(Elf *elf)
{
    size_t names;
    if (cli_dw.elf_getshdrstrndx(elf, &names) != 0)
        return;
    for (Elf_Scn *section = NULL; (section = cli_dw.elf_nextscn(elf, section));) {
        const Elf64_Shdr *header = cli_dw.elf64_getshdr(section);
        const char *name = header ? cli_dw.elf_strptr(elf, names, header->sh_name) : NULL;
        if (!name || strstr(name, "offsets") ||
            !(strstr(name, "debug_str") || strstr(name, "debug_line_str") ||
              strstr(name, "debug_info")))
            continue;
        Elf_Data *data = cli_dw.elf_getdata(section, NULL);
        if (data && data->d_buf && data->d_size > 0)
            ((char *)data->d_buf)[data->d_size - 1] = '\0';
    }
}

/* libdw reads every section that it will need at once. */
static bool open_file(struct file *file, int fd)
{
    file->elf = cli_dw.elf_begin(fd, ELF_C_READ, NULL);
    file->dwarf = file->elf ? cli_dw.dwarf_begin_elf(file->elf, DWARF_C_READ, NULL) : NULL;
    if (file->dwarf)
        end_strings(file->elf);
    cli_dw.elf_cntl(file->elf, ELF_C_FDDONE);
    return file->dwarf != NULL;
}

/* A linker leaves the entries of discarded functions at address 0. */
static int add_extents(cli_extents *extents, Dwarf_Die *entry, uint64_t item)
{
    Dwarf_Addr base, start, end;
    for (ptrdiff_t at = 0; (at = cli_dw.dwarf_ranges(entry, at, &base, &start, &end)) > 0;) {
        if (start > 1 && end > start &&
            JM_APPEND(*extents, (struct cli_extent){start, end - start, .item = item}) != 0)
            return -ENOMEM;
    }
    return 0;
}

static int index_units(struct cli_debug_info *info)
{
    size_t header_size;
    Dwarf_Off next;
    for (Dwarf_Off at = 0;
         cli_dw.dwarf_nextcu(info->own.dwarf, at, &next, &header_size, NULL, NULL, NULL) == 0 &&
         next > at;
         at = next) {
        Dwarf_Die entry;
        if (cli_dw.dwarf_offdie(info->own.dwarf, at + header_size, &entry) &&
            cli_dw.dwarf_tag(&entry) == DW_TAG_compile_unit &&
            (add_extents(&info->unit_extents, &entry, info->units.count) != 0 ||
             JM_APPEND(info->units, (struct unit){.offset = at + header_size}) != 0))
            return -ENOMEM;
    }
    cli_extents_sort(&info->unit_extents);
    return 0;
}

struct cli_debug_info *cli_debug_info_read(int fd, int shared_fd)
{
    struct cli_debug_info *info = cli_libdw_why_absent() ? NULL : calloc(1, sizeof *info);
    if (!info || !open_file(&info->own, fd)) {
        cli_debug_info_free(info);
        return NULL;
    }
    /* Given no shared file, libdw would open whatever path this one names. It is given the file
     * itself instead, and `is_reachable` keeps us from following references there. */
    bool has_shared = shared_fd >= 0 && open_file(&info->shared, shared_fd);
    cli_dw.dwarf_setalt(info->own.dwarf, has_shared ? info->shared.dwarf : info->own.dwarf);
    if (has_shared)
        cli_dw.dwarf_setalt(info->shared.dwarf, info->shared.dwarf);
    if (index_units(info) != 0) {
        cli_debug_info_free(info);
        return NULL;
    }
    return info;
}

void cli_debug_info_free(struct cli_debug_info *info)
{
    if (!info)
        return;
    for (size_t i = 0; i < info->units.count; i++)
        free(info->units.at[i].functions.at);
    free(info->units.at);
    free(info->unit_extents.at);
    cli_dw.dwarf_end(info->own.dwarf);
    cli_dw.elf_end(info->own.elf);
    cli_dw.dwarf_end(info->shared.dwarf);
    cli_dw.elf_end(info->shared.elf);
    free(info);
}

static bool may_hold_functions(int tag)
{
    return tag == DW_TAG_namespace || tag == DW_TAG_module || tag == DW_TAG_subprogram ||
           tag == DW_TAG_lexical_block || tag == DW_TAG_class_type ||
           tag == DW_TAG_structure_type || tag == DW_TAG_union_type;
}

static void index_functions(struct cli_debug_info *info, struct unit *unit)
{
    Dwarf_Die path[DEEPEST], root;
    unit->is_indexed = true;
    if (!cli_dw.dwarf_offdie(info->own.dwarf, unit->offset, &root) ||
        cli_dw.dwarf_child(&root, path) != 0)
        return;
    /* Entries come in the order of their offsets, unless damage has made a loop of them. */
    Dwarf_Off last = 0;
    for (int depth = 0; depth >= 0 && cli_dw.dwarf_dieoffset(&path[depth]) > last;) {
        Dwarf_Die *entry = &path[depth];
        int tag = cli_dw.dwarf_tag(entry);
        last = cli_dw.dwarf_dieoffset(entry);
        if (tag == DW_TAG_subprogram && add_extents(&unit->functions, entry, last) != 0)
            break;
        if (may_hold_functions(tag) && depth + 1 < DEEPEST &&
            cli_dw.dwarf_child(entry, entry + 1) == 0) {
            depth++;
            continue;
        }
        while (depth >= 0 && cli_dw.dwarf_siblingof(&path[depth], &path[depth]) != 0)
            depth--;
    }
    cli_extents_sort(&unit->functions);
}

static bool is_reachable(const struct cli_debug_info *info, Dwarf_Attribute *attribute)
{
    unsigned form = attribute ? attribute->form : 0;
    return info->shared.dwarf ||
           (form != DW_FORM_GNU_ref_alt && form != DW_FORM_GNU_strp_alt &&
            form != DW_FORM_ref_sup4 && form != DW_FORM_ref_sup8 && form != DW_FORM_strp_sup);
}

/* An attribute of the entry, or of the declaration of which it is an instance. */
static Dwarf_Attribute *inherited(const struct cli_debug_info *info, Dwarf_Die entry, unsigned name,
                                  Dwarf_Attribute *attribute)
{
    enum { MOST_REFERENCES = 8 };
    for (int i = 0; i < MOST_REFERENCES; i++) {
        if (cli_dw.dwarf_attr(&entry, name, attribute))
            return is_reachable(info, attribute) ? attribute : NULL;
        if ((!cli_dw.dwarf_attr(&entry, DW_AT_abstract_origin, attribute) &&
             !cli_dw.dwarf_attr(&entry, DW_AT_specification, attribute)) ||
            !is_reachable(info, attribute) || !cli_dw.dwarf_formref_die(attribute, &entry))
            break;
    }
    return NULL;
}

/* dwarf_decl_file refuses file 0, which since DWARF 5 is the unit's main source. */
static const char *file_of(Dwarf_Attribute *attribute)
{
    Dwarf_Word number;
    Dwarf_Die unit;
    Dwarf_Half version;
    Dwarf_Files *files;
    size_t count;
    if (!attribute || cli_dw.dwarf_formudata(attribute, &number) != 0 ||
        !cli_dw.dwarf_cu_die(attribute->cu, &unit, &version, NULL, NULL, NULL, NULL, NULL) ||
        (number == 0 && version < 5) || cli_dw.dwarf_getsrcfiles(&unit, &files, &count) != 0 ||
        number >= count)
        return NULL;
    return cli_dw.dwarf_filesrc(files, (size_t)number, NULL, NULL);
}

static struct cli_declaration declaration_of(const struct cli_debug_info *info, Dwarf_Die entry)
{
    static const unsigned names[] = {DW_AT_linkage_name, DW_AT_MIPS_linkage_name, DW_AT_name};
    struct cli_declaration declared = {0};
    Dwarf_Attribute attribute;
    Dwarf_Word line;
    for (size_t i = 0; !declared.name && i < JM_COUNT_OF(names); i++)
        declared.name = cli_dw.dwarf_formstring(inherited(info, entry, names[i], &attribute));
    declared.file = file_of(inherited(info, entry, DW_AT_decl_file, &attribute));
    if (cli_dw.dwarf_formudata(inherited(info, entry, DW_AT_decl_line, &attribute), &line) == 0)
        declared.line = (unsigned)line;
    return declared;
}

/* Moves to the block or the inlined call, among the entry's children, that holds the address. */
static bool enter(Dwarf_Die *entry, uint64_t address)
{
    Dwarf_Die child;
    for (int status = cli_dw.dwarf_child(entry, &child); status == 0;
         status = cli_dw.dwarf_siblingof(&child, &child)) {
        int tag = cli_dw.dwarf_tag(&child);
        if ((tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) &&
            cli_dw.dwarf_haspc(&child, address) == 1) {
            *entry = child;
            return true;
        }
    }
    return false;
}

size_t cli_debug_info_find(struct cli_debug_info *info, uint64_t address,
                           struct cli_declaration *functions, size_t most)
{
    const struct cli_extent *extent = info ? cli_extents_find(&info->unit_extents, address) : NULL;
    if (!extent)
        return 0;
    struct unit *unit = &info->units.at[extent->item];
    if (!unit->is_indexed)
        index_functions(info, unit);
    Dwarf_Die entry;
    extent = cli_extents_find(&unit->functions, address);
    if (!extent || !cli_dw.dwarf_offdie(info->own.dwarf, extent->item, &entry))
        return 0;
    size_t count = 0;
    do {
        if (cli_dw.dwarf_tag(&entry) != DW_TAG_lexical_block)
            functions[count++] = declaration_of(info, entry);
    } while (count < most && enter(&entry, address));
    return count;
}
