#include "base/utf8.h"

#include "base/array.h"

uint32_t jm_utf8_next(const char **cursor)
{
    static const uint32_t smallest[] = {0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)(*cursor)++;
    if (bytes[0] < 0x80)
        return bytes[0];
    if (bytes[0] < 0xC0 || bytes[0] >= 0xF8)
        return JM_REPLACEMENT_CHARACTER;
    int following = 1 + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    uint32_t character = bytes[0] & (0x3FU >> following);
    for (int i = 1; i <= following; i++) {
        if ((bytes[i] & 0xC0) != 0x80)
            return JM_REPLACEMENT_CHARACTER;
        character = character << 6 | (bytes[i] & 0x3FU);
    }
    bool surrogate = character >= 0xD800 && character < 0xE000;
    if (character < smallest[following] || character > 0x10FFFF || surrogate)
        return JM_REPLACEMENT_CHARACTER;
    *cursor += following;
    return character;
}

void jm_utf8_add(struct jm_text *text, uint32_t character)
{
    static const unsigned char lead[] = {0x00, 0xC0, 0xE0, 0xF0};
    int following = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    unsigned char bytes[4];
    for (int i = following; i > 0; i--, character >>= 6)
        bytes[i] = (unsigned char)(0x80 | (character & 0x3F));
    bytes[0] = (unsigned char)(lead[following] | character);
    jm_text_write(text, bytes, (size_t)following + 1);
}

void jm_utf8_add_printable(struct jm_text *text, const char *string)
{
    while (*string) {
        uint32_t character = jm_utf8_next(&string);
        if (character == '\n')
            jm_text_add(text, "\\n");
        else if (character == '\t')
            jm_text_add(text, "\\t");
        else if (character < 0x20 || (character >= 0x7F && character < 0xA0))
            jm_text_printf(text, "\\x%02x", (unsigned)character);
        else
            jm_utf8_add(text, character);
    }
}

/* wcwidth() depends on the locale, so the common combining and wide ranges are listed here. */
static size_t character_width(uint32_t character)
{
    static const struct {
        uint32_t first, last, width;
    } ranges[] = {
        {0x0300, 0x036F, 0},   {0x1100, 0x115F, 2},   {0x200B, 0x200F, 0}, {0x2E80, 0xA4CF, 2},
        {0xAC00, 0xD7A3, 2},   {0xF900, 0xFAFF, 2},   {0xFE00, 0xFE0F, 0}, {0xFF00, 0xFF60, 2},
        {0x1F300, 0x1FAFF, 2}, {0x20000, 0x3FFFD, 2},
    };
    for (size_t i = 0; i < JM_COUNT_OF(ranges) && character >= ranges[i].first; i++) {
        if (character <= ranges[i].last)
            return ranges[i].width;
    }
    return 1;
}

size_t jm_utf8_width(const char *string)
{
    size_t width = 0;
    while (*string)
        width += character_width(jm_utf8_next(&string));
    return width;
}
