#include "base/utf8.h"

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

/* Beyond C0 and C1: the separators of lines and paragraphs, and Unicode's Bidi_Control. */
bool jm_utf8_is_control(uint32_t character)
{
    return character < 0x20 || (character >= 0x7F && character < 0xA0) || character == 0x061C ||
           character == 0x200E || character == 0x200F ||
           (character >= 0x2028 && character <= 0x202E) ||
           (character >= 0x2066 && character <= 0x2069);
}

void jm_utf8_add_escaped(struct jm_text *text, uint32_t character)
{
    if (!jm_utf8_is_control(character))
        jm_utf8_add(text, character);
    else if (character == '\n' || character == '\t')
        jm_text_add(text, character == '\n' ? "\\n" : "\\t");
    else
        jm_text_printf(text, character < 0x100 ? "\\x%02x" : "\\u%04x", (unsigned)character);
}

void jm_utf8_add_printable(struct jm_text *text, const char *string)
{
    while (*string)
        jm_utf8_add_escaped(text, jm_utf8_next(&string));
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
    for (size_t i = 0; i < sizeof ranges / sizeof *ranges && character >= ranges[i].first; i++) {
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
