#include "cli/profile/symbols/table.h"

#include <stdlib.h>
#include <string.h>

/* Longer names are cut. Real ones come near this only from generated templates. */
enum { LONGEST_NAME = 4096 };
/* Symbols may share their text, so a small file could otherwise ask for any amount. */
enum { MOST_NAME_BYTES = 512 << 20 };

static int32_t int32_at(const char *bytes)
{
    int32_t value;
    memcpy(&value, bytes, sizeof value);
    return value;
}

static uint64_t displaced(uint64_t address, const char *displacement)
{
    return address + (uint64_t)(int64_t)int32_at(displacement);
}

static int read_segments(struct cli_table *table, const struct cli_elf *elf)
{
    for (size_t i = 0; i < elf->segment_count; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        struct cli_extent extent = {segment->p_offset, segment->p_filesz, .item = segment->p_vaddr};
        if (segment->p_type == PT_LOAD && extent.size > 0 &&
            JM_APPEND(table->segments, extent) != 0)
            return -ENOMEM;
    }
    cli_extents_sort(&table->segments);
    return 0;
}

/* From an address to the end of its segment. */
static struct cli_bytes read_from(const struct cli_table *table, const struct cli_elf *elf,
                                  uint64_t address)
{
    for (size_t i = 0; i < table->segments.count; i++) {
        const struct cli_extent *segment = &table->segments.at[i];
        uint64_t inside = address - segment->item;
        if (inside < segment->size)
            return cli_elf_bytes(elf, segment->start + inside, segment->size - inside);
    }
    return (struct cli_bytes){0};
}

/* In a record of .eh_frame: its length, 0 if it describes no function, the start and the size. */
enum { OWNER_AT = 4, START_AT = 8, SIZE_AT = 12, RECORD = 16 };

/*
 * .eh_frame_hdr lists the start of each function and the place of its record in .eh_frame, which
 * gives the size (Linux Standard Base, "Exception Frames"). Only the usual encoding is read: 32-bit
 * displacements. A record in another would not repeat the start, and so is left out.
 */
static int read_unnamed(struct cli_table *table, const struct cli_elf *elf, const Elf64_Phdr *list)
{
    enum { FRAMES_AT = 4, LIST_AT = 12, PAIR_SIZE = 8 };
    static const char usual_header[] = {1, 0x1B, 0x03, 0x3B};
    struct cli_bytes pairs = cli_elf_bytes(elf, list->p_offset, list->p_filesz), frames = {0};
    uint64_t frames_address = 0;
    if (pairs.size >= LIST_AT && memcmp(pairs.at, usual_header, sizeof usual_header) == 0) {
        frames_address = displaced(list->p_vaddr + FRAMES_AT, pairs.at + FRAMES_AT);
        frames = read_from(table, elf, frames_address);
    }
    int status = 0;
    for (size_t at = LIST_AT; status == 0 && frames.size >= RECORD && at + PAIR_SIZE <= pairs.size;
         at += PAIR_SIZE) {
        uint64_t start = displaced(list->p_vaddr, pairs.at + at);
        uint64_t record = displaced(list->p_vaddr, pairs.at + at + sizeof(int32_t));
        if (record - frames_address > frames.size - RECORD)
            continue;
        const char *bytes = frames.at + (record - frames_address);
        int32_t size = int32_at(bytes + SIZE_AT);
        if (displaced(record + START_AT, bytes + START_AT) == start && size > 0)
            status = JM_APPEND(table->unnamed, (struct cli_extent){start, .size = (uint64_t)size});
    }
    free(pairs.at);
    free(frames.at);
    cli_extents_sort(&table->unnamed);
    return status;
}

/* A static program has no such list. A record in another encoding would not give a place in .text.
 */
static int read_unlisted(struct cli_table *table, const struct cli_elf *elf)
{
    const Elf64_Shdr *section = cli_elf_section(elf, ".eh_frame");
    const Elf64_Shdr *text = cli_elf_section(elf, ".text");
    if (!section || !text)
        return 0;
    struct cli_bytes frames = cli_elf_contents(elf, section);
    int status = 0;
    for (uint64_t at = 0; status == 0 && at + RECORD <= frames.size;
         at += sizeof(uint32_t) + (uint32_t)int32_at(frames.at + at)) {
        const char *bytes = frames.at + at;
        uint64_t start = displaced(section->sh_addr + at + START_AT, bytes + START_AT);
        uint64_t size = (uint32_t)int32_at(bytes + SIZE_AT), inside = start - text->sh_addr;
        if (int32_at(bytes + OWNER_AT) != 0 && inside < text->sh_size && size > 0 &&
            size <= text->sh_size - inside)
            status = JM_APPEND(table->unnamed, (struct cli_extent){start, .size = size});
    }
    free(frames.at);
    cli_extents_sort(&table->unnamed);
    return status;
}

/* Without a version, as in "memcpy@@GLIBC_2.14". */
static size_t length_of(const char *name)
{
    size_t length = strnlen(name, LONGEST_NAME);
    const char *version = memchr(name, '@', length);
    return version ? (size_t)(version - name) : length;
}

static int add_name(struct cli_table *table, struct cli_extent extent, const char *name,
                    const char *suffix)
{
    size_t length = length_of(name);
    if (length == 0 || table->names.length > MOST_NAME_BYTES)
        return 0;
    extent.item = table->names.length;
    jm_text_write(&table->names, name, length);
    jm_text_write(&table->names, suffix, strlen(suffix) + 1);
    return table->names.failed ? -ENOMEM : JM_APPEND(table->named, extent);
}

/* Of aliases, prefers the one that a programmer would write: `free` to `__libc_free` or `cfree`. */
static uint32_t rank_of(const Elf64_Sym *symbol, const char *name)
{
    uint32_t underscores = name[0] != '_' ? 0 : name[1] != '_' ? 1 : 2;
    uint32_t is_local = ELF64_ST_BIND(symbol->st_info) == STB_LOCAL;
    return (2 * underscores + is_local) * 2 * LONGEST_NAME + (uint32_t)length_of(name);
}

static bool is_code(const struct cli_elf *elf, const Elf64_Sym *symbol)
{
    int type = ELF64_ST_TYPE(symbol->st_info);
    if (symbol->st_shndx == SHN_UNDEF)
        return false;
    return type == STT_FUNC || type == STT_GNU_IFUNC ||
           (type == STT_NOTYPE && symbol->st_size > 0 && symbol->st_shndx < elf->section_count &&
            elf->sections[symbol->st_shndx].sh_flags & SHF_EXECINSTR);
}

static int read_symbols(struct cli_table *table, const struct cli_elf *elf,
                        const char *section_name)
{
    const Elf64_Shdr *section = cli_elf_section(elf, section_name);
    struct cli_bytes symbols = cli_elf_contents(elf, section);
    struct cli_bytes names = cli_elf_contents(elf, cli_elf_linked(elf, section));
    int status = 0;
    for (size_t i = 0; status == 0 && i < symbols.size / sizeof(Elf64_Sym); i++) {
        const Elf64_Sym *symbol = (const Elf64_Sym *)(void *)symbols.at + i;
        if (!is_code(elf, symbol) || symbol->st_name >= names.size)
            continue;
        const char *name = names.at + symbol->st_name;
        struct cli_extent extent = {symbol->st_value, symbol->st_size,
                                    .rank = rank_of(symbol, name)};
        /* Assembly code often omits the size. To guess it would give this name to other code. */
        const struct cli_extent *known =
            extent.size == 0 ? cli_extents_find(&table->unnamed, extent.start) : NULL;
        if (known && known->start == extent.start)
            extent.size = known->size;
        if (extent.size > 0)
            status = add_name(table, extent, name, "");
    }
    free(symbols.at);
    free(names.at);
    return status;
}

/* The slots of the global offset table, each with the offset of its function's name in .dynstr. */
static int read_slots(const struct cli_elf *elf, const char *section_name, cli_extents *slots)
{
    const Elf64_Shdr *section = cli_elf_section(elf, section_name);
    struct cli_bytes relocations = cli_elf_contents(elf, section);
    struct cli_bytes symbols = cli_elf_contents(elf, cli_elf_linked(elf, section));
    int status = 0;
    for (size_t i = 0; status == 0 && i < relocations.size / sizeof(Elf64_Rela); i++) {
        const Elf64_Rela *relocation = (const Elf64_Rela *)(void *)relocations.at + i;
        uint64_t type = ELF64_R_TYPE(relocation->r_info), index = ELF64_R_SYM(relocation->r_info);
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
            index >= symbols.size / sizeof(Elf64_Sym))
            continue;
        const Elf64_Sym *symbol = (const Elf64_Sym *)(void *)symbols.at + index;
        status = JM_APPEND(*slots,
                           (struct cli_extent){relocation->r_offset, 1, .item = symbol->st_name});
    }
    free(relocations.at);
    free(symbols.at);
    return status;
}

/* A stub is `jmp *slot(%rip)`, perhaps after `endbr64` and `bnd`. The slot tells whose it is, which
 * the order of the stubs does not with every linker. */
static int name_stubs(struct cli_table *table, const struct cli_elf *elf, const Elf64_Shdr *section,
                      const cli_extents *slots, struct cli_bytes names)
{
    enum { JUMP_SIZE = 6 };
    struct cli_bytes code = cli_elf_contents(elf, section);
    size_t size = section->sh_entsize == 8 ? 8 : 16;
    int status = 0;
    for (size_t at = 0; status == 0 && at + size <= code.size; at += size) {
        size_t jump = at + (memcmp(code.at + at, "\xF3\x0F\x1E\xFA", 4) == 0 ? 4 : 0);
        jump += code.at[jump] == '\xF2';
        if (jump + JUMP_SIZE > at + size || memcmp(code.at + jump, "\xFF\x25", 2) != 0)
            continue;
        const struct cli_extent *slot = cli_extents_find(
            slots, displaced(section->sh_addr + jump + JUMP_SIZE, code.at + jump + 2));
        if (slot && slot->item < names.size)
            status = add_name(table, (struct cli_extent){section->sh_addr + at, .size = size},
                              names.at + slot->item, "@plt");
    }
    free(code.at);
    return status;
}

static int read_stubs(struct cli_table *table, const struct cli_elf *elf)
{
    static const char *const sections[] = {".plt", ".plt.sec", ".plt.got"};
    cli_extents slots = {0};
    struct cli_bytes names = cli_elf_contents(elf, cli_elf_section(elf, ".dynstr"));
    int status = read_slots(elf, ".rela.plt", &slots);
    if (status == 0)
        status = read_slots(elf, ".rela.dyn", &slots);
    cli_extents_sort(&slots);
    for (size_t i = 0; status == 0 && i < JM_COUNT_OF(sections); i++) {
        const Elf64_Shdr *section = cli_elf_section(elf, sections[i]);
        if (section)
            status = name_stubs(table, elf, section, &slots, names);
    }
    free(slots.at);
    free(names.at);
    return status;
}

int cli_table_read(struct cli_table *table, const struct cli_elf *elf, const struct cli_elf *debug)
{
    table->entry = elf->header.e_entry;
    int status = read_segments(table, elf);
    for (size_t i = 0; status == 0 && i < elf->segment_count; i++) {
        if (elf->segments[i].p_type == PT_GNU_EH_FRAME) {
            status = read_unnamed(table, elf, &elf->segments[i]);
            break;
        }
    }
    if (status == 0 && table->unnamed.count == 0)
        status = read_unlisted(table, elf);
    if (status == 0)
        status = read_symbols(table, elf, ".symtab");
    if (status == 0 && table->named.count == 0 && debug)
        status = read_symbols(table, debug, ".symtab");
    table->is_stripped = table->named.count == 0;
    if (status == 0 && table->is_stripped)
        status = read_symbols(table, elf, ".dynsym");
    if (status == 0 && elf->header.e_machine == EM_X86_64)
        status = read_stubs(table, elf);
    cli_extents_sort(&table->named);
    return status;
}

void cli_table_free(struct cli_table *table)
{
    free(table->segments.at);
    free(table->named.at);
    free(table->unnamed.at);
    jm_text_free(&table->names);
    *table = (struct cli_table){0};
}

bool cli_table_address(const struct cli_table *table, uint64_t offset, uint64_t *address)
{
    const struct cli_extent *segment = cli_extents_find(&table->segments, offset);
    if (segment)
        *address = segment->item + (offset - segment->start);
    return segment != NULL;
}

size_t cli_table_bytes(const struct cli_table *table)
{
    return (table->named.capacity + table->unnamed.capacity) * sizeof(struct cli_extent) +
           table->names.capacity;
}
