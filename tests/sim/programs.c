#include "sim/programs.h"

#include "base/number.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *const sim_program_names[] = {"training", "serving", "many", "stages", "solver", "dips"};
const char *const sim_reading_names[] = {"H100 counter", "H100 instant", "RTX 4090 instant", "RAPL",
                                         "H100 both"};

static const double IDLE_WATTS = 75, LEAST_WATTS = 110, MOST_WATTS = 650;

enum { MOST_REGIONS = 2048 };

void sim_program_init(struct sim_trial *trial, enum sim_reading reading, uint64_t seed)
{
    static const char *const cards[] = {"h100", "h100", "rtx4090", "rapl", "h100"};
    sim_trial_init(trial, cards[reading], 0, seed);
    if (reading != SIM_H100_BOTH)
        sim_trial_read_only(trial, reading == SIM_H100_COUNTER || reading == SIM_RAPL
                                       ? JM_ENERGY_COUNTER
                                       : JM_INSTANT_POWER);
    trial->card.idle_watts = IDLE_WATTS;
    sim_trial_make_real(trial);
    sim_trial_work(trial, 0, 1, IDLE_WATTS);
}

static double between(struct sim_trial *trial, double low, double high)
{
    return low + (high - low) * sim_uniform(&trial->random);
}

static double varied(struct sim_trial *trial, double seconds, double spread)
{
    return seconds * (1 + spread * sim_normal(&trial->random));
}

/* Gives the trial regions 1 to `count`, each with a random power. */
static void add_regions(struct sim_trial *trial, size_t count, double *watts)
{
    if (count >= MOST_REGIONS || JM_EXTEND(trial->parents, count + 1) != 0)
        abort();
    for (size_t path = 1; path <= count; path++)
        watts[path] = between(trial, LEAST_WATTS, MOST_WATTS);
}

static void train(struct sim_trial *trial, double end, double *watts)
{
    static const double parts[] = {0.012, 0.048, 0.004, 0.095, 0.021};
    add_regions(trial, JM_COUNT_OF(parts), watts);
    while (trial->now < end) {
        for (uint32_t path = 1; path <= JM_COUNT_OF(parts); path++)
            sim_trial_work(trial, path, varied(trial, parts[path - 1], 0.02), watts[path]);
    }
}

static void serve(struct sim_trial *trial, double end, double *watts)
{
    enum { PREFILL = 1, DECODE, SAMPLE };
    add_regions(trial, SAMPLE, watts);
    while (trial->now < end) {
        sim_trial_work(trial, PREFILL, between(trial, 0.02, 0.2), watts[PREFILL]);
        for (int tokens = (int)between(trial, 5, 45); tokens > 0; tokens--) {
            sim_trial_work(trial, DECODE, varied(trial, 0.011, 0.03), watts[DECODE]);
            sim_trial_work(trial, SAMPLE, varied(trial, 0.0012, 0.03), watts[SAMPLE]);
        }
        if (sim_uniform(&trial->random) < 0.3)
            sim_trial_work(trial, 0, between(trial, 0.02, 0.6), IDLE_WATTS);
    }
}

/* Shares fall as one over the rank. */
static void visit_many(struct sim_trial *trial, double end, double *watts)
{
    enum { REGIONS = 200 };
    add_regions(trial, REGIONS, watts);
    while (trial->now < end) {
        uint32_t path = (uint32_t)pow(REGIONS + 1, sim_uniform(&trial->random));
        sim_trial_work(trial, path, between(trial, 0.002, 0.014), watts[path]);
    }
}

static void go_through_stages(struct sim_trial *trial, double end, double *watts)
{
    enum { STAGES = 12, EACH = 12 };
    add_regions(trial, STAGES + STAGES * EACH, watts);
    for (uint32_t i = 0; i < STAGES * EACH; i++)
        trial->parents.at[1 + STAGES + i] = 1 + i / EACH;
    for (uint32_t stage = 0; trial->now < end; stage = (stage + 1) % STAGES) {
        for (double until = trial->now + between(trial, 0.3, 0.7); trial->now < until;) {
            uint32_t path = 1 + STAGES + stage * EACH + (uint32_t)between(trial, 0, EACH);
            sim_trial_work(trial, path, between(trial, 0.002, 0.014), watts[path]);
        }
    }
}

static void solve(struct sim_trial *trial, double end, double *watts)
{
    enum { ROUTINES = 20, ITERATED = 7, OUTPUT };
    double seconds[ROUTINES + 2];
    add_regions(trial, ROUTINES + 1, watts);
    for (uint32_t path = 1; path <= ROUTINES + 1; path++)
        seconds[path] = 0.0003 * pow(30, sim_uniform(&trial->random));
    for (int step = 1; trial->now < end; step++) {
        for (uint32_t path = 1; path <= ROUTINES + 1; path++) {
            int calls = path == ITERATED ? (int)between(trial, 3, 9) : path != OUTPUT;
            while (calls-- > 0)
                sim_trial_work(trial, path,
                               varied(trial, path == ITERATED ? 0.001 : seconds[path], 0.03),
                               watts[path]);
        }
        if (step % 50 == 0)
            sim_trial_work(trial, OUTPUT, varied(trial, 0.3, 0.03), LEAST_WATTS);
    }
}

static void dip(struct sim_trial *trial, double end, double *watts)
{
    add_regions(trial, 2, watts);
    while (trial->now < end) {
        sim_trial_work_and_dip(trial, 1, between(trial, 0.05, 0.15), 420, 0.02, 120);
        sim_trial_work(trial, 2, between(trial, 0.01, 0.04), 300);
    }
}

void sim_program_work(struct sim_trial *trial, enum sim_program program, double seconds)
{
    static void (*const programs[])(struct sim_trial *, double, double *) = {
        train, serve, visit_many, go_through_stages, solve, dip};
    double watts[MOST_REGIONS];
    programs[program](trial, trial->now + seconds, watts);
}

struct kernel {
    double begin, end;
    uint32_t path, stream;
};

typedef JM_ARRAY(struct kernel) kernel_list;

static int by_begin(const void *left, const void *right)
{
    const struct kernel *a = left, *b = right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

/* Returns the number of names. */
static uint32_t read_kernels(FILE *file, kernel_list *kernels)
{
    static char names[MOST_REGIONS][128];
    uint32_t count = 0;
    char line[256];
    while (fgets(line, sizeof line, file)) {
        char *rest = line, *name = strsep(&rest, ",");
        struct kernel kernel = {.path = 1};
        if (!rest || strcmp(name, "name") == 0)
            continue;
        kernel.begin = strtod(rest, &rest);
        kernel.end = strtod(rest + 1, &rest);
        kernel.stream = (uint32_t)strtoul(rest + 1, NULL, 10);
        while (kernel.path <= count && strcmp(names[kernel.path], name) != 0)
            kernel.path++;
        if (kernel.path == MOST_REGIONS || JM_APPEND(*kernels, kernel) != 0)
            abort();
        if (kernel.path > count)
            snprintf(names[++count], sizeof *names, "%.127s", name);
    }
    if (kernels->count > 0)
        qsort(kernels->at, kernels->count, sizeof *kernels->at, by_begin);
    return count;
}

/* Kernels that overlap share the chip, which draws what the hungriest of them would. */
static void draw_until(struct sim_trial *trial, const struct kernel *running, const double *watts,
                       size_t count, double until)
{
    while (trial->now < until) {
        double end = until, most = IDLE_WATTS;
        for (size_t i = 0; i < count; i++) {
            end = running[i].end > trial->now ? jm_min(end, running[i].end) : end;
            most = running[i].end > trial->now ? jm_max(most, watts[i]) : most;
        }
        sim_trial_work(trial, 0, end - trial->now, most);
        trial->now = end;
    }
}

/* Each pass runs up to 2 % faster or slower, and a pause of up to 2 % follows it. */
static void replay_once(struct sim_trial *trial, const kernel_list *kernels, const double *watts)
{
    enum { MOST_RUNNING = 16 };
    struct kernel running[MOST_RUNNING] = {0};
    double drawn[MOST_RUNNING] = {0}, start = trial->now, end = start;
    double pace = between(trial, 0.98, 1.02);
    for (size_t i = 0; i < kernels->count; i++) {
        struct kernel kernel = kernels->at[i];
        kernel.begin = start + pace * (kernel.begin - kernels->at[0].begin);
        kernel.end = start + pace * (kernel.end - kernels->at[0].begin);
        draw_until(trial, running, drawn, MOST_RUNNING, kernel.begin);
        uint32_t lane = 0;
        while (lane + 1 < MOST_RUNNING && running[lane].end > kernel.begin)
            lane++;
        running[lane] = kernel;
        drawn[lane] = varied(trial, watts[kernel.path], trial->call_spread);
        end = jm_max(end, kernel.end);
        if (JM_APPEND(trial->intervals, (struct jm_interval){kernel.begin, kernel.end, 1,
                                                             kernel.path, .lane = lane}) != 0)
            abort();
    }
    draw_until(trial, running, drawn, MOST_RUNNING, end + between(trial, 0, 0.02) * (end - start));
}

bool sim_program_replay_kernels(struct sim_trial *trial, const char *file_name, double seconds)
{
    FILE *file = fopen(file_name, "re");
    kernel_list kernels = {0};
    double watts[MOST_REGIONS];
    if (!file)
        return false;
    add_regions(trial, read_kernels(file, &kernels), watts);
    fclose(file);
    for (double end = trial->now + seconds; trial->now < end && kernels.count > 0;)
        replay_once(trial, &kernels, watts);
    free(kernels.at);
    return kernels.count > 0;
}

void sim_score_add(struct sim_score *score, const struct sim_trial *trial)
{
    double seconds[MOST_REGIONS] = {0};
    for (size_t i = 0; i < trial->intervals.count; i++)
        seconds[trial->intervals.at[i].path] +=
            trial->intervals.at[i].end - trial->intervals.at[i].begin;
    for (uint32_t path = 1; path < trial->parents.count; path++) {
        struct jm_quantity energy = trial->estimate.paths.at[path].inclusive;
        if (seconds[path] == 0)
            continue;
        score->joules += trial->truth[path];
        score->misplaced += fabs(energy.value - trial->truth[path]);
        score->by_time += fabs(trial->truth[0] * seconds[path] / trial->end - trial->truth[path]);
        score->width += energy.uncertainty;
        score->intervals++;
        score->held += sim_trial_holds(trial, path);
        score->wrong +=
            !sim_trial_holds(trial, path) && !(energy.flags & (JM_BELOW_RESOLUTION | JM_GAP));
    }
}
