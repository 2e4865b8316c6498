#include "cli/profile/function_rows.h"

#include "base/arena.h"
#include "base/number.h"
#include "cli/profile/shares.h"
#include "result/functions.h"

#include <stdlib.h>

/* With more than this part of the time lost, every function is flagged. */
static const double NOTABLE_LOSS = 0.001;

/* With this part of the time mixed, that is the main cause of the energies' ±. */
static const double NOTABLE_MIXING = 0.25;

/* Lists end with 0, and so hold a number plus 1. */
struct frame_links {
    uint32_t row, next_of_row, first_child, next_sibling;
    uint32_t counted_for; /* the row whose inclusive sum has it, plus 1 */
    uint32_t in_result;
};

struct row_links {
    uint32_t first_frame, path;
    double changes, inclusive_changes;
};

struct builder {
    struct cli_stacks *stacks;
    struct cli_shares *shares;
    struct jm_result *result;
    double period, seconds;
    double unsampled; /* of the kernel's seconds, those that may have been the functions' */
    uint32_t flags;
    struct frame_links *frames;
    struct row_links *rows;
    uint32_t *row_of_function, *to_visit;
    /* Of the sum that is being formed. */
    double changes;
    uint64_t samples;
};

static int find_row(struct builder *builder, struct cli_symbols *symbols, uint32_t function)
{
    struct jm_result *result = builder->result;
    struct cli_function_name name = {.name = "[cut stack]"};
    if (function == CLI_KERNEL || function == CLI_LOST)
        return jm_result_row(result, JM_FUNCTIONS,
                             function == CLI_KERNEL ? JM_ROW_KERNEL : JM_ROW_LOST, NULL, NULL);
    if (function != CLI_CUT_STACK &&
        cli_symbols_describe(symbols, function - CLI_FIRST_SYMBOL, &name) != 0)
        return -ENOMEM;
    int index = jm_result_row(result, JM_FUNCTIONS, JM_ROW_CODE, name.name, name.module);
    if (index < 0 || !name.file)
        return index;
    result->rows[JM_FUNCTIONS].at[index].line = name.line;
    return jm_result_set(&result->rows[JM_FUNCTIONS].at[index].file, name.file) == 0 ? index
                                                                                     : -ENOMEM;
}

/* A frame with no time and no callees is left out. Functions of one name become one row. */
static int link_frames(struct builder *builder, struct cli_symbols *symbols)
{
    const struct cli_stacks *stacks = builder->stacks;
    for (uint32_t f = (uint32_t)stacks->frames.count; f-- > 0;) {
        const struct cli_frame *frame = &stacks->frames.at[f];
        struct frame_links *links = &builder->frames[f];
        uint32_t *known = &builder->row_of_function[frame->function];
        if (!links->first_child && frame->samples == 0 && stacks->tally.items.at[f].seconds == 0)
            continue;
        if (*known == 0) {
            int index = find_row(builder, symbols, frame->function);
            if (index < 0)
                return index;
            *known = (uint32_t)index + 1;
            struct row_links *row = &builder->rows[index];
            row->changes += stacks->functions.at[frame->function].changes;
            row->inclusive_changes += stacks->functions.at[frame->function].inclusive_changes;
            row->path = row->path ? row->path : stacks->tally.keys.at[frame->function].path;
        }
        links->row = *known;
        links->next_of_row = builder->rows[*known - 1].first_frame;
        builder->rows[*known - 1].first_frame = f + 1;
        if (frame->parent != JM_TOP_LEVEL) {
            links->next_sibling = builder->frames[frame->parent].first_child;
            builder->frames[frame->parent].first_child = f + 1;
        }
    }
    return 0;
}

static void clear_sum(struct builder *builder)
{
    cli_shares_clear(builder->shares);
    builder->changes = 0;
    builder->samples = 0;
}

static void add_own(struct builder *builder, size_t row)
{
    builder->changes += builder->rows[row].changes;
    for (uint32_t f = builder->rows[row].first_frame; f; f = builder->frames[f - 1].next_of_row) {
        cli_shares_add(builder->shares, f - 1);
        builder->samples += builder->stacks->frames.at[f - 1].samples;
    }
}

/* A row's frames are listed callers first, so a recursive call has been counted when it comes. */
static void add_inclusive(struct builder *builder, uint32_t row)
{
    struct frame_links *frames = builder->frames;
    builder->changes += builder->rows[row].inclusive_changes;
    for (uint32_t top = builder->rows[row].first_frame; top; top = frames[top - 1].next_of_row) {
        size_t count = frames[top - 1].counted_for != row + 1;
        for (builder->to_visit[0] = top; count > 0;) {
            uint32_t f = builder->to_visit[--count] - 1;
            frames[f].counted_for = row + 1;
            cli_shares_add(builder->shares, f);
            for (uint32_t child = frames[f].first_child; child;
                 child = frames[child - 1].next_sibling)
                builder->to_visit[count++] = child;
        }
    }
}

/*
 * The variance of a count is at most binomial. Where successive samples mostly agree it is less:
 * half the number of changes. One more stands for a visit that fell between two samples.
 */
static struct jm_quantity seconds_of_sum(const struct builder *builder, enum jm_row_kind kind)
{
    double seconds = cli_shares_seconds(builder->shares);
    if (seconds == 0)
        return jm_exactly(0);
    double binomial = seconds / builder->period * jm_max(0, 1 - seconds / builder->seconds);
    double counting =
        JM_95_PERCENT * builder->period * sqrt(1 + jm_min(binomial, builder->changes / 2));
    double in_functions = builder->seconds - builder->stacks->tally.items.at[CLI_KERNEL].seconds;
    double unsampled =
        builder->unsampled * (kind == JM_ROW_KERNEL ? 1 : seconds / jm_max(in_functions, seconds));
    struct jm_quantity sum = {seconds, jm_min(seconds, counting + unsampled), builder->flags};
    sum.flags |= jm_is_unresolved(sum) ? JM_BELOW_RESOLUTION : 0;
    return sum;
}

static void fill_row(const struct builder *builder, struct jm_result_row *row)
{
    row->samples = builder->samples;
    row->seconds = seconds_of_sum(builder, row->kind);
    cli_shares_energy(builder->shares, row->seconds, row->energy, JM_SHARE);
}

static void fill_functions(struct builder *builder, bool has_stacks)
{
    for (uint32_t r = 0; r < builder->result->rows[JM_FUNCTIONS].count; r++) {
        struct jm_result_row *row = &builder->result->rows[JM_FUNCTIONS].at[r];
        clear_sum(builder);
        add_own(builder, r);
        fill_row(builder, row);
        if (!has_stacks)
            continue;
        clear_sum(builder);
        add_inclusive(builder, r);
        row->inclusive_seconds = seconds_of_sum(builder, row->kind);
        cli_shares_energy(builder->shares, row->inclusive_seconds, row->energy, JM_INCLUSIVE);
    }
}

static int add_modules(struct builder *builder)
{
    struct jm_result *result = builder->result;
    const struct jm_result_rows *functions = &result->rows[JM_FUNCTIONS];
    uint32_t *module_of = builder->to_visit;
    for (size_t r = 0; r < functions->count; r++) {
        const struct jm_result_row *function = &functions->at[r];
        int index = function->module && function->seconds.value > 0
                        ? jm_result_row(result, JM_MODULES, JM_ROW_CODE, function->module, NULL)
                        : -ENOENT;
        if (index == -ENOMEM)
            return index;
        module_of[r] = (uint32_t)index;
    }
    for (uint32_t m = 0; m < result->rows[JM_MODULES].count; m++) {
        clear_sum(builder);
        for (size_t r = 0; r < functions->count; r++) {
            if (module_of[r] == m)
                add_own(builder, r);
        }
        fill_row(builder, &result->rows[JM_MODULES].at[m]);
    }
    return 0;
}

static bool is_unresolved(const struct jm_result *result, const struct jm_energies *energy)
{
    return jm_result_total_of(result, energy, JM_SHARE).flags & JM_BELOW_RESOLUTION;
}

/* A group is worth a row if its sum is resolved, and one of its members is not. */
static int add_groups(struct builder *builder)
{
    struct jm_result *result = builder->result;
    const struct jm_result_rows *functions = &result->rows[JM_FUNCTIONS];
    uint32_t sets[CLI_TALLY_PATHS], members[CLI_TALLY_PATHS];
    struct jm_energies *energy = calloc(result->channels.count + 1, sizeof *energy);
    int status = energy ? 0 : jm_out_of_memory();
    cli_shares_find_mixed(builder->shares, sets);
    for (uint32_t set = 1; set < builder->stacks->tally.paths && status >= 0; set++) {
        size_t count = 0, unresolved = 0;
        clear_sum(builder);
        for (uint32_t r = 0; r < functions->count; r++) {
            if (sets[builder->rows[r].path] != set)
                continue;
            members[count++] = r;
            add_own(builder, r);
            unresolved += is_unresolved(result, functions->at[r].energy);
        }
        /* Beside members that are known well, the sum says nothing new of a single other. */
        if (unresolved < 2 || count > JM_MOST_GROUP_MEMBERS || jm_result_is_estimated(result))
            continue;
        for (size_t c = 0; c < result->channels.count; c++)
            energy[c].of[JM_SHARE] = JM_MISSING;
        cli_shares_energy(builder->shares, seconds_of_sum(builder, JM_ROW_CODE), energy, JM_SHARE);
        if (!is_unresolved(result, energy) &&
            (status = jm_result_add_function_group(result, members, count)) >= 0)
            fill_row(builder, &result->rows[JM_FUNCTION_GROUPS].at[status]);
    }
    free(energy);
    return status < 0 ? status : 0;
}

static int add_frames(struct builder *builder)
{
    const struct cli_stacks *stacks = builder->stacks;
    for (uint32_t f = 0; f < stacks->frames.count; f++) {
        uint32_t parent = stacks->frames.at[f].parent;
        if (builder->frames[f].row == 0)
            continue;
        int index = jm_result_frame(
            builder->result, parent == JM_TOP_LEVEL ? parent : builder->frames[parent].in_result,
            builder->frames[f].row - 1);
        if (index < 0)
            return index;
        struct jm_result_frame *frame = &builder->result->frames.at[index];
        builder->frames[f].in_result = (uint32_t)index;
        frame->samples += stacks->frames.at[f].samples;
        frame->seconds += stacks->tally.items.at[f].seconds;
        frame->joules =
            (isnan(frame->joules) ? 0 : frame->joules) + cli_shares_joules(builder->shares, f);
    }
    return 0;
}

static int describe_sampling(struct builder *builder, double rate, double timers)
{
    const struct cli_stacks *stacks = builder->stacks;
    struct jm_result *result = builder->result;
    double lost = stacks->tally.items.at[CLI_LOST].seconds;
    result->sampling = (struct jm_result_sampling){rate, 0, (uint64_t)ceil(lost * rate)};
    for (size_t f = 0; f < stacks->frames.count; f++) {
        result->sampling.samples += stacks->frames.at[f].samples;
        builder->seconds += stacks->tally.items.at[f].seconds;
    }
    builder->unsampled =
        jm_min(timers * builder->period / 2, stacks->tally.items.at[CLI_KERNEL].seconds);
    builder->flags = lost > NOTABLE_LOSS * builder->seconds ? JM_GAP : 0;
    if (lost > 0 &&
        jm_result_warn(result,
                       "about %llu samples were lost, because they came faster than they could be "
                       "read or the kernel throttled them. The functions lack that time, which has "
                       "a row of its own. Try a lower --rate, or --no-stacks.",
                       (unsigned long long)result->sampling.lost_samples) != 0)
        return -ENOMEM;
    return stacks->is_full
               ? jm_result_warn(result, "the program has too many different stacks to keep. The "
                                        "later ones are under [cut stack], so inclusive figures "
                                        "are too low. Each function's own figures are complete.")
               : 0;
}

static int warn_of_mixing(const struct builder *builder)
{
    if (cli_shares_mixed_part(builder->shares) < NOTABLE_MIXING ||
        jm_result_is_estimated(builder->result) ||
        isnan(cli_shares_joules(builder->shares, CLI_KERNEL)))
        return 0;
    return jm_result_warn(
        builder->result,
        "functions take turns faster than the samples come, so the readings hardly tell their "
        "powers apart. Their energy mostly follows their time, and its ± assumes powers within "
        "about 40 %% of their mean. Sums over groups, modules and callers are surer. A higher "
        "--rate helps if a turn lasts 0.2 ms or more.");
}

int cli_add_function_rows(struct cli_stacks *stacks, struct cli_symbols *symbols,
                          struct cli_sampling sampling, double timers, struct jm_result *result)
{
    struct builder builder = {.stacks = stacks, .result = result, .period = 1 / sampling.rate};
    struct jm_arena arena = {0};
    JM_TAKE(&arena, builder.frames, stacks->frames.count);
    JM_TAKE(&arena, builder.to_visit, stacks->frames.count);
    JM_TAKE(&arena, builder.rows, stacks->functions.count);
    JM_TAKE(&arena, builder.row_of_function, stacks->functions.count);
    bool failed = arena.failed ||
                  cli_shares_new(&builder.shares, &stacks->tally, builder.period, result) != 0 ||
                  describe_sampling(&builder, sampling.rate, timers) != 0 ||
                  link_frames(&builder, symbols) != 0;
    if (!failed)
        fill_functions(&builder, sampling.stacks);
    failed = failed || add_modules(&builder) != 0 || add_groups(&builder) != 0 ||
             warn_of_mixing(&builder) != 0 || (sampling.stacks && add_frames(&builder) != 0) ||
             cli_shares_add_idle_row(builder.shares, JM_FUNCTIONS, result) != 0;
    for (size_t i = 0; !failed && cli_symbols_warning(symbols, i); i++)
        failed = jm_result_warn(result, "%s", cli_symbols_warning(symbols, i)) != 0;
    cli_shares_free(builder.shares);
    jm_arena_free(&arena);
    return failed ? jm_out_of_memory() : 0;
}
