#include "format/emitter.h"

#include "base/utf8.h"
#include "format/values.h"

#include <inttypes.h>

/* Beyond this, indentation would outweigh the content. */
enum { DEEPEST_INDENT = 40 };

static void write_quoted(struct jm_text *out, const char *string)
{
    jm_text_add(out, "\"");
    while (*string) {
        uint32_t character = jm_utf8_next(&string);
        /* '<' is escaped so that the text can sit inside a script. */
        if (character == '"' || character == '\\')
            jm_text_printf(out, "\\%c", (char)character);
        else if (jm_utf8_is_control(character) || character == '<')
            jm_text_printf(out, "\\u%04" PRIx32, character);
        else
            jm_utf8_add(out, character);
    }
    jm_text_add(out, "\"");
}

static void write_string(const struct jm_emitter *json, const char *string)
{
    struct jm_text printable = {0};
    if (json->is_shown)
        jm_utf8_add_printable(&printable, string);
    write_quoted(json->out, json->is_shown ? jm_text_string(&printable) : string);
    json->out->failed |= printable.failed;
    jm_text_free(&printable);
}

static bool is_inline(const struct jm_emitter *json)
{
    return json->inline_from > 0 && json->depth >= json->inline_from;
}

static void new_line(struct jm_emitter *json)
{
    jm_text_add(json->out, "\n");
    jm_text_repeat(json->out, ' ', json->depth < DEEPEST_INDENT ? json->depth : DEEPEST_INDENT);
}

static void begin_value(struct jm_emitter *json, const char *key)
{
    if (json->has_member)
        jm_text_add(json->out, is_inline(json) ? ", " : ",");
    if (json->depth > 0 && !is_inline(json))
        new_line(json);
    if (key) {
        write_string(json, key);
        jm_text_add(json->out, ": ");
    }
    json->has_member = true;
}

void jm_emit_open(struct jm_emitter *json, const char *key, char bracket)
{
    begin_value(json, key);
    jm_text_write(json->out, &bracket, 1);
    json->depth++;
    json->has_member = false;
}

void jm_emit_open_inline(struct jm_emitter *json, const char *key, char bracket)
{
    jm_emit_open(json, key, bracket);
    if (json->inline_from == 0)
        json->inline_from = json->depth;
}

void jm_emit_close(struct jm_emitter *json, char bracket)
{
    bool on_own_line = json->has_member && !is_inline(json);
    if (json->depth-- == json->inline_from)
        json->inline_from = 0;
    if (on_own_line)
        new_line(json);
    jm_text_write(json->out, &bracket, 1);
    json->has_member = json->depth > 0;
    if (json->depth == 0)
        jm_text_add(json->out, "\n");
}

void jm_emit_string(struct jm_emitter *json, const char *key, const char *string)
{
    begin_value(json, key);
    if (string)
        write_string(json, string);
    else
        jm_text_add(json->out, "null");
}

void jm_emit_number(struct jm_emitter *json, const char *key, double number)
{
    begin_value(json, key);
    if (isfinite(number))
        jm_number_write(json->out, number);
    else
        jm_text_add(json->out, "null");
}

void jm_emit_rounded(struct jm_emitter *json, const char *key, const char *format, double number)
{
    begin_value(json, key);
    jm_text_printf(json->out, isfinite(number) ? format : "null", number);
}

void jm_emit_count(struct jm_emitter *json, const char *key, uint64_t count)
{
    begin_value(json, key);
    jm_text_printf(json->out, "%" PRIu64, count);
}

void jm_emit_bool(struct jm_emitter *json, const char *key, bool value)
{
    begin_value(json, key);
    jm_text_add(json->out, value ? "true" : "false");
}

void jm_emit_strings(struct jm_emitter *json, const char *key, char *const *strings, size_t count)
{
    jm_emit_open(json, key, '[');
    for (size_t i = 0; i < count; i++)
        jm_emit_string(json, NULL, strings[i]);
    jm_emit_close(json, ']');
}

void jm_emit_quantity(struct jm_emitter *json, const char *key, struct jm_quantity quantity,
                      const char *reason, const char *remedy)
{
    jm_emit_open_inline(json, key, '{');
    jm_emit_number(json, "value", quantity.value);
    jm_emit_number(json, "uncertainty",
                   jm_is_missing(quantity) ? NAN : jm_quantity_widened(quantity).uncertainty);
    if (quantity.flags & JM_MODEL_FLAGS)
        jm_emit_number(json, "model_error", jm_model_error(quantity.flags));
    jm_emit_open(json, "flags", '[');
    jm_flags_write(json->out, quantity.flags, "\"", ", ");
    jm_emit_close(json, ']');
    if (reason)
        jm_emit_string(json, "reason", reason);
    if (remedy)
        jm_emit_string(json, "remedy", remedy);
    jm_emit_close(json, '}');
}
