#include "base/text.h"

#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Does not use jm_array_grow, whose failure is itself reported through a text. */
static bool make_room(struct jm_text *text, size_t more)
{
    size_t wanted = text->length + more + 1;
    if (text->failed || wanted <= text->capacity)
        return !text->failed;
    size_t capacity = wanted + text->capacity + 32;
    char *bytes = realloc(text->bytes, capacity);
    text->failed = !bytes;
    if (!bytes)
        return false;
    text->bytes = bytes;
    text->capacity = capacity;
    return true;
}

void jm_text_write(struct jm_text *text, const void *bytes, size_t length)
{
    if (!make_room(text, length))
        return;
    if (length > 0)
        memcpy(text->bytes + text->length, bytes, length);
    text->length += length;
    text->bytes[text->length] = '\0';
}

void jm_text_add(struct jm_text *text, const char *string)
{
    jm_text_write(text, string, strlen(string));
}

void jm_text_repeat(struct jm_text *text, char character, size_t times)
{
    if (!make_room(text, times))
        return;
    memset(text->bytes + text->length, character, times);
    text->length += times;
    text->bytes[text->length] = '\0';
}

static int format_in_c_locale(char *buffer, size_t size, const char *format, va_list args)
{
    locale_t previous = uselocale(jm_c_locale());
    /* NOLINTNEXTLINE(clang-analyzer-valist.Uninitialized): every caller has started the list */
    int length = vsnprintf(buffer, size, format, args);
    uselocale(previous);
    return length;
}

void jm_text_vprintf(struct jm_text *text, const char *format, va_list args)
{
    char short_result[128];
    va_list again;
    va_copy(again, args);
    int length = format_in_c_locale(short_result, sizeof short_result, format, args);
    if (length < 0) {
        text->failed = true;
    } else if ((size_t)length < sizeof short_result) {
        jm_text_write(text, short_result, (size_t)length);
    } else if (make_room(text, (size_t)length)) {
        format_in_c_locale(text->bytes + text->length, (size_t)length + 1, format, again);
        text->length += (size_t)length;
    }
    va_end(again);
}

void jm_text_printf(struct jm_text *text, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    jm_text_vprintf(text, format, args);
    va_end(args);
}

const char *jm_text_string(const struct jm_text *text)
{
    return text->bytes ? text->bytes : "";
}

char *jm_text_take(struct jm_text *text)
{
    jm_text_add(text, "");
    char *string = text->bytes;
    if (text->failed) {
        free(string);
        string = NULL;
    }
    *text = (struct jm_text){0};
    return string;
}

void jm_text_truncate(struct jm_text *text, size_t length)
{
    if (length >= text->length)
        return;
    text->length = length;
    text->bytes[length] = '\0';
}

void jm_text_free(struct jm_text *text)
{
    free(text->bytes);
    *text = (struct jm_text){0};
}

char *jm_format(const char *format, ...)
{
    struct jm_text text = {0};
    va_list args;
    va_start(args, format);
    jm_text_vprintf(&text, format, args);
    va_end(args);
    return jm_text_take(&text);
}

void jm_format_into(char *buffer, size_t size, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    format_in_c_locale(buffer, size, format, args);
    va_end(args);
}

bool jm_starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool jm_ends_with_any_case(const char *string, const char *suffix)
{
    size_t length = strlen(string);
    size_t suffix_length = strlen(suffix);
    if (length < suffix_length)
        return false;
    for (size_t i = 0; i < suffix_length; i++) {
        if (jm_lower(string[length - suffix_length + i]) != jm_lower(suffix[i]))
            return false;
    }
    return true;
}

char jm_lower(char character)
{
    if (character >= 'A' && character <= 'Z')
        return (char)(character - 'A' + 'a');
    return character;
}
