#include "format/values_read.h"

#include <string.h>

void saved_refuse(struct saved *saved, const char *format, ...)
{
    struct jm_text cause = {0};
    va_list args;
    if (saved->status != 0)
        return;
    va_start(args, format);
    jm_text_vprintf(&cause, format, args);
    va_end(args);
    saved->status = jm_fail(EINVAL, "%s is damaged: %s", saved->name, jm_text_string(&cause));
    jm_text_free(&cause);
}

bool saved_note(struct saved *saved, int status)
{
    saved->status = saved->status == 0 && status < 0 ? status : saved->status;
    return saved->status == 0;
}

static json_t *of_type(struct saved *saved, json_t *value, const char *key, json_type type)
{
    static const char *const names[] = {[JSON_OBJECT] = "an object",
                                        [JSON_ARRAY] = "a list",
                                        [JSON_STRING] = "text",
                                        [JSON_REAL] = "a number"};
    if (!value || json_is_null(value))
        return NULL;
    if (json_typeof(value) == type || (type == JSON_REAL && json_is_integer(value)))
        return value;
    saved_refuse(saved, "\"%.60s\" is not %s", key, names[type]);
    return NULL;
}

json_t *saved_member(struct saved *saved, const json_t *object, const char *key, json_type type)
{
    if (object && !json_is_object(object))
        saved_refuse(saved, "what should hold \"%.60s\" is not an object", key);
    return of_type(saved, json_object_get(object, key), key, type);
}

const char *saved_string(struct saved *saved, const json_t *object, const char *key)
{
    return json_string_value(saved_member(saved, object, key, JSON_STRING));
}

char *saved_name(struct saved *saved, const json_t *object, const char *key)
{
    const char *text = saved_string(saved, object, key);
    char *copy = strdup(text ? text : "");
    saved_note(saved, copy ? 0 : jm_out_of_memory());
    return copy;
}

void saved_strings(struct saved *saved, const json_t *object, const char *key, jm_strings *strings)
{
    const json_t *list = saved_member(saved, object, key, JSON_ARRAY);
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *text =
            json_string_value(of_type(saved, json_array_get(list, i), key, JSON_STRING));
        if (text)
            saved_note(saved, jm_strings_add(strings, strdup(text)));
    }
}

double saved_number(struct saved *saved, const json_t *object, const char *key)
{
    const json_t *number = saved_member(saved, object, key, JSON_REAL);
    return number ? json_number_value(number) : NAN;
}

double saved_item(struct saved *saved, const json_t *array, size_t index)
{
    const json_t *number =
        of_type(saved, json_array_get(array, index), "an item of a list", JSON_REAL);
    return number ? json_number_value(number) : NAN;
}

uint64_t saved_count(struct saved *saved, const json_t *object, const char *key, uint64_t most)
{
    const json_t *number = saved_member(saved, object, key, JSON_REAL);
    double value = json_number_value(number);
    if (value >= 0 && value <= (double)most && value <= 0x1p63 && value == floor(value))
        return json_is_integer(number) ? (uint64_t)json_integer_value(number) : (uint64_t)value;
    saved_refuse(saved, "\"%.60s\" cannot be %g", key, value);
    return 0;
}

/* A flag of a later release is unknown here, and that is no damage. */
struct jm_quantity saved_quantity(struct saved *saved, const json_t *object, const char *key)
{
    const json_t *quantity = saved_member(saved, object, key, JSON_OBJECT),
                 *flags = saved_member(saved, quantity, "flags", JSON_ARRAY);
    struct jm_quantity read = {saved_number(saved, quantity, "value"),
                               saved_number(saved, quantity, "uncertainty"), 0};
    if (read.uncertainty < 0)
        saved_refuse(saved, "the uncertainty of \"%.60s\" is negative", key);
    for (size_t i = 0; i < json_array_size(flags); i++) {
        const char *flag = json_string_value(json_array_get(flags, i));
        for (unsigned bit = 0; flag && bit < JM_FLAGS; bit++)
            read.flags |= strcmp(flag, jm_flag_names[bit]) == 0 ? 1U << bit : 0;
    }
    return read.flags & JM_ESTIMATED
               ? jm_quantity_unwidened(read, saved_number(saved, quantity, "model_error"))
               : read;
}

int saved_choice(struct saved *saved, const json_t *object, const char *key,
                 const char *const *names, int count)
{
    const char *name = saved_string(saved, object, key);
    for (int i = 0; name && i < count; i++) {
        if (strcmp(name, names[i]) == 0)
            return i;
    }
    if (name)
        saved_refuse(saved, "its %s \"%.60s\" is unknown to joulemark %s", key, name,
                     JOULEMARK_VERSION);
    return 0;
}

uint32_t saved_place(struct saved *saved, const json_t *number, size_t count, const char *what)
{
    if (json_is_integer(number) && json_integer_value(number) >= 0 &&
        (size_t)json_integer_value(number) < count)
        return (uint32_t)json_integer_value(number);
    saved_refuse(saved, "it refers to %s that it does not have", what);
    return 0;
}
