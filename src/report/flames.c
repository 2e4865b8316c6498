#include "report/flames.h"

#include "report/names.h"
#include "report/stacks.h"

#include <stdlib.h>

/*
 * A frame takes some 25 bytes, and may need a second for the calls that are summed under it. A
 * function takes as much again beside its name. The curves need up to 2 MB of the page's 5.
 */
enum { MOST_FRAMES = 20000, MOST_NAME_BYTES = 1400000, WIDEST_NAME = 512, NARROWEST_NAME = 8 };

#define NOT_KEPT UINT32_MAX

struct flames {
    const struct jm_result *result;
    struct jm_stacks stacks;
    /* Each frame's place among those that are kept, and the same for each function. */
    uint32_t *frame_places, *function_places;
    JM_ARRAY(uint32_t) functions;   /* those that are kept */
    struct jm_result_frame *summed; /* under each frame, and last at the top level */
};

/* Each frame's part of the time plus its part of the energy, with its callees. For free(). */
static double *weigh_frames(const struct jm_stacks *stacks)
{
    double *weights = calloc(stacks->frames.count, sizeof *weights), seconds = 0, joules = 0;
    for (size_t i = 0; i < stacks->frames.count; i++) {
        seconds += stacks->frames.at[i].seconds;
        joules += stacks->frames.at[i].joules;
    }
    for (size_t i = stacks->frames.count; weights && i-- > 0;) {
        const struct jm_result_frame *frame = &stacks->frames.at[i];
        weights[i] += (seconds > 0 ? frame->seconds / seconds : 0) +
                      (joules > 0 ? frame->joules / joules : 0);
        if (frame->parent != JM_TOP_LEVEL)
            weights[frame->parent] += weights[i];
    }
    return weights;
}

/* Keeps the heaviest. No frame outweighs its parent, and a tie goes to the earlier, so they are a
 * tree. */
static int choose_frames(struct flames *flames)
{
    size_t count = flames->stacks.frames.count, ties = 0;
    double *weights = weigh_frames(&flames->stacks), *sorted = weigh_frames(&flames->stacks);
    int status = weights && sorted ? 0 : jm_out_of_memory();
    if (status == 0) {
        size_t first = count > MOST_FRAMES ? count - MOST_FRAMES : 0;
        jm_sort_doubles(sorted, count);
        while (first + ties < count && sorted[first + ties] == sorted[first])
            ties++;
        for (uint32_t i = 0, kept = 0; i < count; i++) {
            bool is_kept = weights[i] > sorted[first] || (weights[i] == sorted[first] && ties > 0);
            ties -= is_kept && weights[i] == sorted[first];
            flames->frame_places[i] = is_kept ? kept++ : NOT_KEPT;
        }
    }
    free(weights);
    free(sorted);
    return status;
}

static void sum_the_others(struct flames *flames)
{
    size_t count = flames->stacks.frames.count;
    for (size_t i = count; i-- > 0;) {
        const struct jm_result_frame *frame = &flames->stacks.frames.at[i];
        struct jm_result_frame *sum =
            &flames->summed[frame->parent == JM_TOP_LEVEL ? count : frame->parent];
        if (flames->frame_places[i] != NOT_KEPT)
            continue;
        sum->seconds += frame->seconds + flames->summed[i].seconds;
        sum->joules += frame->joules + flames->summed[i].joules;
    }
}

static int choose_functions(struct flames *flames)
{
    for (size_t i = 0; i < flames->stacks.labels.count; i++)
        flames->function_places[i] = NOT_KEPT;
    for (size_t i = 0; i < flames->stacks.frames.count; i++) {
        uint32_t function = flames->stacks.frames.at[i].function;
        if (flames->frame_places[i] == NOT_KEPT || flames->function_places[function] != NOT_KEPT)
            continue;
        flames->function_places[function] = (uint32_t)flames->functions.count;
        if (JM_APPEND(flames->functions, function) != 0)
            return -ENOMEM;
    }
    return 0;
}

static void emit_shortened(struct jm_emitter *json, const char *name, size_t width)
{
    struct jm_text text = {0};
    jm_name_shorten(&text, name, width);
    jm_emit_string(json, NULL, jm_text_string(&text));
    json->out->failed |= text.failed;
    jm_text_free(&text);
}

/* Each function's name and module, as wide as there is room for. */
static void emit_names(const struct flames *flames, struct jm_emitter *json)
{
    const struct jm_emitter before = *json;
    size_t start = json->out->length;
    for (size_t width = WIDEST_NAME;; width /= 2) {
        jm_emit_open(json, "names", '[');
        for (size_t i = 0; i < flames->functions.count; i++) {
            const struct jm_stack_label *label = &flames->stacks.labels.at[flames->functions.at[i]];
            emit_shortened(json, label->name, width);
            emit_shortened(json, label->module ? label->module : "", width);
        }
        jm_emit_close(json, ']');
        if (json->out->length - start <= MOST_NAME_BYTES || width <= NARROWEST_NAME)
            return;
        jm_text_truncate(json->out, start);
        *json = before;
    }
}

/* A frame has no ±, so the page quotes that of its function's own energy, or time. */
static void emit_own_figures(const struct flames *flames, struct jm_emitter *json)
{
    jm_emit_open(json, "own", '[');
    for (size_t i = 0; i < flames->functions.count; i++) {
        const struct jm_result_row *row =
            &flames->result->rows[JM_FUNCTIONS].at[flames->functions.at[i]];
        struct jm_quantity own = flames->stacks.has_energy
                                     ? jm_result_total_of(flames->result, row->energy, JM_SHARE)
                                     : row->seconds;
        jm_emit_rounded(json, NULL, "%.6g", own.value);
        jm_emit_rounded(json, NULL, "%.2g", jm_quantity_widened(own).uncertainty);
    }
    jm_emit_close(json, ']');
}

static void emit_frame(struct jm_emitter *json, uint32_t parent, size_t function,
                       const struct jm_result_frame *frame)
{
    jm_emit_count(json, NULL, (uint32_t)(parent + 1));
    jm_emit_count(json, NULL, function);
    jm_emit_rounded(json, NULL, "%.4g", frame->seconds);
    jm_emit_rounded(json, NULL, "%.4g", frame->joules);
}

/* Four numbers each. Parents count from 1, and a sum has the function after the last. */
static void emit_frames(const struct flames *flames, struct jm_emitter *json)
{
    const uint32_t *places = flames->frame_places;
    size_t count = flames->stacks.frames.count;
    jm_emit_open(json, "frames", '[');
    for (size_t i = 0; i < count; i++) {
        const struct jm_result_frame *frame = &flames->stacks.frames.at[i];
        if (places[i] != NOT_KEPT)
            emit_frame(json, frame->parent == JM_TOP_LEVEL ? JM_TOP_LEVEL : places[frame->parent],
                       flames->function_places[frame->function], frame);
    }
    for (size_t i = 0; i <= count; i++) {
        const struct jm_result_frame *sum = &flames->summed[i];
        if ((i == count || places[i] != NOT_KEPT) && sum->seconds + sum->joules > 0)
            emit_frame(json, i == count ? JM_TOP_LEVEL : places[i], flames->functions.count, sum);
    }
    jm_emit_close(json, ']');
}

static int choose(struct flames *flames)
{
    size_t count = flames->stacks.frames.count;
    flames->frame_places = calloc(count, sizeof *flames->frame_places);
    flames->function_places = calloc(flames->stacks.labels.count, sizeof *flames->function_places);
    flames->summed = calloc(count + 1, sizeof *flames->summed);
    if (!flames->frame_places || !flames->function_places || !flames->summed)
        return jm_out_of_memory();
    if (choose_frames(flames) != 0)
        return -ENOMEM;
    sum_the_others(flames);
    return choose_functions(flames);
}

int jm_flames_emit(const struct jm_result *result, struct jm_emitter *json)
{
    struct flames flames = {.result = result};
    if (result->rows[JM_FUNCTIONS].count == 0 || result->kind == JM_RESULT_BENCH ||
        result->kind == JM_RESULT_COMPARISON)
        return 0;
    int status = jm_stacks_make(&flames.stacks, result);
    if (status == 0 && (status = choose(&flames)) == 0) {
        jm_emit_open(json, "stacks", '{');
        emit_names(&flames, json);
        emit_own_figures(&flames, json);
        emit_frames(&flames, json);
        jm_emit_close(json, '}');
    }
    free(flames.frame_places);
    free(flames.function_places);
    free(flames.functions.at);
    free(flames.summed);
    jm_stacks_free(&flames.stacks);
    return status;
}
