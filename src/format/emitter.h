/* Writes JSON. The first levels are indented, and deeper ones share a line. */
#ifndef JM_FORMAT_EMITTER_H
#define JM_FORMAT_EMITTER_H

#include "base/text.h"
#include "stats/quantity.h"

struct jm_emitter {
    struct jm_text *out;
    size_t depth;
    size_t inline_from; /* the depth from which values share a line; 0 for none */
    bool has_member;    /* the innermost object or array */
    bool is_shown;      /* a viewer will draw its strings, so they must be printable when decoded */
};

/* Inside an object every value has a key. Elsewhere `key` is NULL. */

/* `bracket` is '{' or '['. */
void jm_emit_open(struct jm_emitter *json, const char *key, char bracket);
void jm_emit_open_inline(struct jm_emitter *json, const char *key, char bracket);
void jm_emit_close(struct jm_emitter *json, char bracket);

/* NULL, NaN and infinity give null. */
void jm_emit_string(struct jm_emitter *json, const char *key, const char *string);
void jm_emit_number(struct jm_emitter *json, const char *key, double number);
/* `format` is one such as "%.5g". */
void jm_emit_rounded(struct jm_emitter *json, const char *key, const char *format, double number);
void jm_emit_count(struct jm_emitter *json, const char *key, uint64_t count);
void jm_emit_bool(struct jm_emitter *json, const char *key, bool value);
void jm_emit_strings(struct jm_emitter *json, const char *key, char *const *strings, size_t count);

/* The reason and the remedy may be NULL. */
void jm_emit_quantity(struct jm_emitter *json, const char *key, struct jm_quantity quantity,
                      const char *reason, const char *remedy);

#endif
