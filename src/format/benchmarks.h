/* The commands of a bench, in JSON. */
#ifndef JM_FORMAT_BENCHMARKS_H
#define JM_FORMAT_BENCHMARKS_H

#include "format/emitter.h"
#include "result/result.h"

/* With the runs, it also writes them as hyperfine does, under "results". */
void jm_benchmarks_emit(const struct jm_result *result, bool with_runs, struct jm_emitter *json);

struct saved;
struct json_t;

void saved_benchmarks(struct saved *saved, const struct json_t *root);

#endif
