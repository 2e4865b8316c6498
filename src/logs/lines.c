#include "logs/lines.h"

#include "base/utf8.h"

#include <string.h>

/* No table has such lines, but a binary file or /dev/zero may. */
enum { LONGEST_LINE = 1 << 24 };

static int next_byte(struct jm_lines *lines)
{
    return lines->pending_count > 0 ? lines->pending[--lines->pending_count]
                                    : getc_unlocked(lines->file);
}

int jm_lines_open(struct jm_lines *lines, const char *path)
{
    *lines =
        (struct jm_lines){.path = path, .file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re")};
    if (!lines->file)
        return jm_fail_errno("cannot read %s", path);
    int first = next_byte(lines), second = next_byte(lines);
    if (first == 0x1F && second == 0x8B)
        return jm_fail(
            EINVAL, "%s is compressed: unpack it, or pipe it in with zcat and give - as its name",
            path);
    if ((first == 0xFF && second == 0xFE) || (first == 0xFE && second == 0xFF)) {
        lines->utf16 = first == 0xFF ? 'l' : 'b';
        return 0;
    }
    int third = next_byte(lines);
    if (ferror(lines->file))
        return jm_fail_errno("cannot read %s", path);
    if (first != 0xEF || second != 0xBB || third != 0xBF) {
        memcpy(lines->pending, (int[]){third, second, first}, sizeof lines->pending);
        lines->pending_count = 3;
    }
    return 0;
}

static int next_unit(struct jm_lines *lines)
{
    if (!lines->utf16 || lines->pending_count > 0)
        return next_byte(lines);
    int first = next_byte(lines), second = next_byte(lines);
    return second == EOF ? EOF : lines->utf16 == 'l' ? first | second << 8 : first << 8 | second;
}

static void add_unit(struct jm_lines *lines, int unit)
{
    uint32_t character = (uint32_t)unit;
    if (!lines->utf16) {
        jm_text_write(&lines->line, &(unsigned char){(unsigned char)unit}, 1);
        return;
    }
    if ((character & 0xFC00) == 0xD800)
        character = 0x10000 + ((character & 0x3FF) << 10) + ((uint32_t)next_unit(lines) & 0x3FF);
    jm_utf8_add(&lines->line,
                (character & ~0x7FFU) == 0xD800 ? JM_REPLACEMENT_CHARACTER : character);
}

int jm_lines_next(struct jm_lines *lines)
{
    int unit;
    size_t units = 0;
    jm_text_truncate(&lines->line, 0);
    lines->number++;
    while ((unit = next_unit(lines)) != EOF && unit != '\n' && unit != '\r') {
        if (++units > LONGEST_LINE)
            return jm_fail(EINVAL, "%s, line %zu: this is not a text file", lines->path,
                           lines->number);
        /* A crash can leave zero bytes where a file was growing. */
        if (unit != 0)
            add_unit(lines, unit);
    }
    lines->complete = unit != EOF;
    if (unit == '\r' && (unit = next_unit(lines)) != '\n')
        lines->pending[lines->pending_count++] = unit;
    if (ferror(lines->file))
        return jm_fail_errno("cannot read %s", lines->path);
    return lines->line.failed ? jm_out_of_memory() : lines->complete || lines->line.length > 0;
}

void jm_lines_close(struct jm_lines *lines)
{
    if (lines->file && lines->file != stdin)
        fclose(lines->file);
    jm_text_free(&lines->line);
}
