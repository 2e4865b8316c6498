#include "cli/logs/lines.h"

#include "base/error.h"
#include "base/utf8.h"
#include <stdint.h>
#include <string.h>
#include <sys/stat.h>

enum { PIECE = 1 << 14, READ_AHEAD = 1 << 18 };

/* A crash can leave zero bytes where a file was growing. */
static void add_bytes(struct jm_lines *lines, const unsigned char *bytes, size_t length)
{
    for (size_t done = 0; done < length; done++) {
        size_t kept = strnlen((const char *)bytes + done, length - done);
        jm_text_write(&lines->ahead, bytes + done, kept);
        done += kept;
    }
}

/* A piece may end within a character, whose bytes are then held over for the next. */
static void add_utf16(struct jm_lines *lines, const unsigned char *bytes, size_t length)
{
    char utf16[sizeof lines->held + PIECE], *in = utf16;
    size_t left = lines->held_length + length;
    memcpy(utf16, lines->held, lines->held_length);
    memcpy(utf16 + lines->held_length, bytes, length);
    for (int error = 0; left > 0 && error != EINVAL;) {
        char utf8[4096], *out = utf8;
        size_t room = sizeof utf8;
        error = iconv(lines->decoder, &in, &left, &out, &room) == (size_t)-1 ? errno : 0;
        add_bytes(lines, (unsigned char *)utf8, sizeof utf8 - room);
        if (error == EILSEQ) {
            /* Half of a surrogate pair. */
            jm_text_add(&lines->ahead, "\uFFFD");
            in += 2;
            left -= 2;
        }
    }
    memcpy(lines->held, in, left);
    lines->held_length = left;
}

/* Returns the length of the byte order mark, or an error. */
static int look_at_start(struct jm_lines *lines, const unsigned char *bytes, size_t length)
{
    if (length >= 2 && memcmp(bytes, "\x1F\x8B", 2) == 0)
        return jm_fail(
            EINVAL, "%s is compressed: unpack it, or pipe it in with zcat and give - as its name",
            lines->path);
    if (length >= 4 && memcmp(bytes, "PK\3\4", 4) == 0)
        return jm_fail(EINVAL, "%s is a workbook or an archive: save the table as CSV",
                       lines->path);
    if (length < 2 || (memcmp(bytes, "\xFF\xFE", 2) != 0 && memcmp(bytes, "\xFE\xFF", 2) != 0))
        return length >= 3 && memcmp(bytes, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    lines->decoder = iconv_open("UTF-8", bytes[0] == 0xFF ? "UTF-16LE" : "UTF-16BE");
    lines->is_utf16 = (intptr_t)lines->decoder != -1;
    return lines->is_utf16 ? 2 : jm_fail_errno("cannot convert %s from UTF-16", lines->path);
}

static int read_ahead(struct jm_lines *lines)
{
    unsigned char bytes[PIECE];
    size_t kept = lines->ahead.length - lines->next;
    if (lines->next > 0)
        memmove(lines->ahead.bytes, lines->ahead.bytes + lines->next, kept);
    jm_text_truncate(&lines->ahead, kept);
    lines->next = 0;
    for (size_t read = 0; !lines->at_end && (read < READ_AHEAD || lines->ahead.length == kept);
         read += PIECE) {
        size_t length = fread(bytes, 1, sizeof bytes, lines->file);
        if (ferror(lines->file))
            return jm_fail_errno("cannot read %s", lines->path);
        int mark = lines->taken == 0 ? look_at_start(lines, bytes, length) : 0;
        if (mark < 0 || read > 16 * (size_t)JM_LONGEST_LINE)
            return mark < 0 ? mark
                            : jm_fail(EINVAL,
                                      "%s, line %zu: it has more than 16 MiB of zero bytes, so "
                                      "this is not a text file",
                                      lines->path, lines->number + 1);
        (lines->is_utf16 ? add_utf16 : add_bytes)(lines, bytes + mark, length - (size_t)mark);
        lines->taken += (double)length;
        lines->at_end = length < sizeof bytes;
    }
    jm_text_add(&lines->ahead, "");
    return lines->ahead.failed ? jm_out_of_memory() : 0;
}

int jm_lines_take(struct jm_lines *lines, FILE *file, const char *path)
{
    struct stat status;
    *lines = (struct jm_lines){.path = path, .file = file};
    if (!file)
        return jm_fail_errno("cannot read %s", path);
    if (fileno(file) >= 0 && fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode))
        lines->size = (double)status.st_size;
    return read_ahead(lines);
}

int jm_lines_open(struct jm_lines *lines, const char *path)
{
    return jm_lines_take(lines, strcmp(path, "-") == 0 ? stdin : fopen(path, "re"), path);
}

int jm_lines_peek(struct jm_lines *lines, struct jm_lines *view)
{
    enum { FEWEST_LINES = 64, MOST_BYTES = 4 * JM_LONGEST_LINE };
    const char *text, *end;
    for (int count = 0;; count = 0) {
        text = end = lines->ahead.bytes + lines->next;
        for (; count < FEWEST_LINES && *(end += strcspn(end, "\r\n")); end++)
            count++;
        if (lines->at_end || count == FEWEST_LINES || end - text > MOST_BYTES)
            break;
        int status = read_ahead(lines);
        if (status != 0)
            return status;
    }
    *view = *lines;
    view->line = (struct jm_text){0};
    view->is_view = !lines->at_end;
    view->at_end = true;
    return 0;
}

void jm_lines_note_use(struct jm_lines *lines)
{
    lines->number_at_use = lines->number;
    lines->taken_at_use = lines->taken;
}

/* A file that has a size has an end, and a sensor may have been away for most of it. */
static int check_use(const struct jm_lines *lines)
{
    if (lines->size > 0 || (lines->number <= lines->number_at_use + JM_MOST_UNUSED_LINES &&
                            lines->taken - lines->taken_at_use <= JM_MOST_UNUSED_MIB * 0x1p20))
        return 0;
    return jm_fail(
        EFBIG,
        "%s: lines %zu to %zu hold no new reading or mark. In a pipe, the limit for such lines is "
        "%d in a row, or %d MiB",
        lines->path, lines->number_at_use + 1, lines->number, JM_MOST_UNUSED_LINES,
        JM_MOST_UNUSED_MIB);
}

int jm_lines_next(struct jm_lines *lines)
{
    size_t length;
    if (check_use(lines) != 0)
        return -EFBIG;
    /* One more byte must be there, to tell "\r" from "\r\n". */
    while ((length = strcspn(lines->ahead.bytes + lines->next, "\r\n")) <= JM_LONGEST_LINE &&
           lines->next + length + 2 > lines->ahead.length && !lines->at_end) {
        int status = read_ahead(lines);
        if (status != 0 || (status = check_use(lines)) != 0)
            return status;
    }
    lines->number++;
    if (length > JM_LONGEST_LINE)
        return jm_fail(EINVAL,
                       "%s, line %zu: it is longer than 1 MiB, so this is not a text file of rows",
                       lines->path, lines->number);
    const char *text = lines->ahead.bytes + lines->next;
    lines->complete = text[length] != '\0';
    if (!lines->complete && lines->is_view)
        return 0;
    lines->next += length + lines->complete + (text[length] == '\r' && text[length + 1] == '\n');
    jm_text_truncate(&lines->line, 0);
    jm_text_write(&lines->line, text, length);
    return lines->line.failed ? jm_out_of_memory() : lines->complete || length > 0;
}

int jm_lines_read_all(struct jm_lines *lines, double most_bytes)
{
    int status = 0;
    while (!lines->at_end && status == 0 && lines->taken <= most_bytes)
        status = read_ahead(lines);
    return status == 0 && lines->taken > most_bytes ? -EFBIG : status;
}

void jm_lines_close(struct jm_lines *lines)
{
    if (lines->file && lines->file != stdin)
        fclose(lines->file);
    if (lines->is_utf16)
        iconv_close(lines->decoder);
    jm_text_free(&lines->ahead);
    jm_text_free(&lines->line);
}

int jm_fail_in(const char *path, size_t line, const char *format, ...)
{
    struct jm_text what = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&what, format, args);
    va_end(args);
    if (line > 0)
        jm_error_set("%s, line %zu: %s", path, line, jm_text_string(&what));
    else
        jm_error_set("%s: %s", path, jm_text_string(&what));
    jm_text_free(&what);
    return -EINVAL;
}
