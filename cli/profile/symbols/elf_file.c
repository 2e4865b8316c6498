#include "cli/profile/symbols/elf_file.h"

#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* The names in a browser's symbol table take about half of this. */
enum { LARGEST_PIECE = 512 << 20 };

int cli_open_regular(const char *path, struct stat *status)
{
    if (stat(path, status) != 0 || !S_ISREG(status->st_mode))
        return -1;
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
    if (fd >= 0 && (fstat(fd, status) != 0 || !S_ISREG(status->st_mode))) {
        close(fd);
        return -1;
    }
    return fd;
}

static bool read_all(int fd, char *bytes, uint64_t offset, size_t size)
{
    for (size_t done = 0; done < size;) {
        ssize_t got = pread(fd, bytes + done, size - done, (off_t)(offset + done));
        if (got > 0)
            done += (size_t)got;
        else if (got == 0 || errno != EINTR)
            return false;
    }
    return true;
}

struct cli_bytes cli_elf_bytes(const struct cli_elf *elf, uint64_t offset, uint64_t size)
{
    if (offset > elf->size || size > elf->size - offset || size > LARGEST_PIECE)
        return (struct cli_bytes){0};
    char *bytes = calloc((size_t)size + 1, 1);
    if (bytes && read_all(elf->fd, bytes, offset, (size_t)size))
        return (struct cli_bytes){bytes, (size_t)size};
    free(bytes);
    return (struct cli_bytes){0};
}

struct cli_bytes cli_elf_contents(const struct cli_elf *elf, const Elf64_Shdr *section)
{
    if (!section || section->sh_type == SHT_NOBITS || section->sh_flags & SHF_COMPRESSED)
        return (struct cli_bytes){0};
    return cli_elf_bytes(elf, section->sh_offset, section->sh_size);
}

bool cli_elf_read(struct cli_elf *elf, int fd)
{
    *elf = (struct cli_elf){.fd = fd};
    Elf64_Ehdr *header = &elf->header;
    struct stat status;
    int our_order = __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? ELFDATA2LSB : ELFDATA2MSB;
    if (fstat(fd, &status) != 0 || !read_all(fd, (char *)header, 0, sizeof *header) ||
        memcmp(header->e_ident, ELFMAG, SELFMAG) != 0 || header->e_ident[EI_CLASS] != ELFCLASS64 ||
        header->e_ident[EI_DATA] != our_order)
        return false;
    elf->size = (uint64_t)status.st_size;

    struct cli_bytes segments =
        cli_elf_bytes(elf, header->e_phoff, header->e_phnum * sizeof(Elf64_Phdr));
    elf->segments = (void *)segments.at;
    elf->segment_count = segments.size / sizeof(Elf64_Phdr);
    struct cli_bytes sections =
        cli_elf_bytes(elf, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr));
    elf->sections = (void *)sections.at;
    elf->section_count = sections.size / sizeof(Elf64_Shdr);
    if (header->e_shstrndx < elf->section_count)
        elf->section_names = cli_elf_contents(elf, &elf->sections[header->e_shstrndx]);
    return true;
}

void cli_elf_free(struct cli_elf *elf)
{
    free(elf->segments);
    free(elf->sections);
    free(elf->section_names.at);
    *elf = (struct cli_elf){.fd = -1};
}

bool cli_elf_is_sound(const struct cli_elf *elf)
{
    if (elf->section_count == 0)
        return elf->segment_count > 0 && elf->header.e_shoff == 0;
    for (size_t i = 0; i < elf->section_count; i++) {
        const Elf64_Shdr *section = &elf->sections[i];
        if (section->sh_name >= elf->section_names.size ||
            (section->sh_type != SHT_NOBITS &&
             (section->sh_offset > elf->size || section->sh_size > elf->size - section->sh_offset)))
            return false;
    }
    return elf->sections[elf->header.e_shstrndx].sh_type == SHT_STRTAB;
}

const Elf64_Shdr *cli_elf_section(const struct cli_elf *elf, const char *name)
{
    for (size_t i = 0; i < elf->section_count; i++) {
        const Elf64_Shdr *section = &elf->sections[i];
        if (section->sh_type != SHT_NOBITS && section->sh_name < elf->section_names.size &&
            strcmp(elf->section_names.at + section->sh_name, name) == 0)
            return section;
    }
    return NULL;
}

const Elf64_Shdr *cli_elf_linked(const struct cli_elf *elf, const Elf64_Shdr *section)
{
    return section && section->sh_link < elf->section_count ? &elf->sections[section->sh_link]
                                                            : NULL;
}

void cli_build_id_format(const char *bytes, size_t size, char id[CLI_BUILD_ID_SIZE])
{
    id[0] = '\0';
    for (size_t i = 0; size <= CLI_BUILD_ID_SIZE / 2 && i < size; i++)
        jm_format_into(id + 2 * i, 3, "%02x", (unsigned char)bytes[i]);
}

void cli_elf_build_id(const struct cli_elf *elf, char id[CLI_BUILD_ID_SIZE])
{
    struct cli_bytes note = cli_elf_contents(elf, cli_elf_section(elf, ".note.gnu.build-id"));
    size_t before = sizeof(Elf64_Nhdr) + sizeof ELF_NOTE_GNU;
    const Elf64_Nhdr *header = (const void *)note.at;
    id[0] = '\0';
    if (note.size > before && header->n_descsz <= note.size - before)
        cli_build_id_format(note.at + before, header->n_descsz, id);
    free(note.at);
}
