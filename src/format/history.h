/* A result's curves and calls, in JSON. */
#ifndef JM_FORMAT_HISTORY_H
#define JM_FORMAT_HISTORY_H

#include "format/emitter.h"
#include "result/result.h"

/* A saved curve has a list for each. */
enum jm_span_field {
    JM_SPAN_START,
    JM_SPAN_END,
    JM_SPAN_INSIDE,
    JM_SPAN_MEAN,
    JM_SPAN_MIN,
    JM_SPAN_MAX,
    JM_SPAN_UNCERTAINTY,
    JM_SPAN_FIELDS
};

extern const char *const jm_span_keys[JM_SPAN_FIELDS];

/* Not an empty one, nor one of a channel whose readings turned out to be worthless. */
bool jm_curve_is_shown(const struct jm_result *result, const struct jm_curve *curve);
void jm_history_emit(const struct jm_result *result, bool with_calls, struct jm_emitter *json);
/* A curve's grain and lists, into an object that is open. */
void jm_spans_emit(const struct jm_curve *curve, struct jm_emitter *json);
/* One call of a region on a thread, or of a kernel on a stream. */
void jm_call_emit(uint32_t subject, uint32_t lane, double begin, double end,
                  struct jm_emitter *json);

struct saved;
struct json_t;

/* Once the regions and channels are there. */
void saved_history(struct saved *saved, const struct json_t *root);
void saved_spans(struct saved *saved, const struct json_t *object, struct jm_curve *curve);
bool saved_is_span(double begin, double end);

#endif
