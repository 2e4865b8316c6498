#include "sim/sampled.h"

#include "cli/profile/recording.h"
#include "result/functions.h"

#include <malloc.h>
#include <string.h>
#include <time.h>

enum { FIRST_PID = 1000, CODE = 0x400000, FUNCTION_BYTES = 0x1000 };

struct thread {
    size_t function;
    double turn_ends, to_sample; /* the latter is time on the CPU */
    bool has_lost;
};

struct runner {
    struct sim_sampled *program;
    struct cli_recording *recording;
    struct thread threads[SIM_SAMPLED_THREADS];
    double begin, now, weights, watts[2];
    uint64_t random;
};

static void require(bool condition)
{
    if (!condition)
        sim_die(jm_last_error());
}

static void record(struct runner *runner, size_t thread, struct cli_record record)
{
    double time = runner->now - runner->begin;
    record.time = runner->now;
    record.pid = record.sample.pid = FIRST_PID + (pid_t)thread;
    bool *has_lost = &runner->threads[thread].has_lost;
    if (time > runner->program->lost_from && time < runner->program->lost_until) {
        *has_lost = true;
        return;
    }
    require(!*has_lost ||
            cli_recording_take(runner->recording, thread,
                               &(struct cli_record){CLI_RECORD_LOST, .time = record.time}) == 0);
    *has_lost = false;
    require(cli_recording_take(runner->recording, thread, &record) == 0);
}

static struct sim_function *function_of(const struct runner *runner, size_t thread)
{
    return &runner->program->functions[runner->threads[thread].function];
}

static void begin_turn(struct runner *runner, size_t t)
{
    const struct sim_sampled *program = runner->program;
    struct thread *thread = &runner->threads[t];
    bool slept = function_of(runner, t)->kind == SIM_SLEEP;
    double left = runner->weights * sim_uniform(&runner->random);
    for (thread->function = 0; thread->function + 1 < program->count; thread->function++) {
        left -= program->functions[thread->function].weight;
        if (left < 0)
            break;
    }
    thread->turn_ends = runner->now + program->turn * (0.5 + sim_uniform(&runner->random));
    if (slept != (function_of(runner, t)->kind == SIM_SLEEP))
        record(runner, t,
               (struct cli_record){.kind = slept ? CLI_RECORD_SWITCH_IN : CLI_RECORD_SWITCH_OUT});
}

static void begin_thread(struct runner *runner, size_t t)
{
    char text[32];
    jm_format_into(text, sizeof text, "thread%zu", t);
    record(runner, t, (struct cli_record){.kind = CLI_RECORD_EXEC, .name = text});
    for (size_t f = 0; f < runner->program->count; f++) {
        jm_format_into(text, sizeof text, "/nonexistent/f%zu", f);
        record(runner, t,
               (struct cli_record){
                   .kind = CLI_RECORD_MAP,
                   .mapping = {CODE + f * FUNCTION_BYTES, FUNCTION_BYTES, .path = text}});
    }
    runner->threads[t].to_sample = sim_uniform(&runner->random) / runner->program->rate;
    begin_turn(runner, t);
}

/* Real power differs a little from turn to turn. Returns that factor. */
static double set_power(struct runner *runner, size_t socket, double watts)
{
    struct sim_trace *trace = &world.machine->zones[socket].trace;
    if (watts != runner->watts[socket])
        sim_machine_draw(world.machine, trace, watts * (1 + 0.01 * sim_normal(&runner->random)));
    runner->watts[socket] = watts;
    if (trace->count >= SIM_TRACE_KNOTS)
        sim_die("the program has more turns than a trace keeps");
    return sim_trace_watts(trace, runner->now) / watts;
}

/* Nothing changes until then. */
static void draw(struct runner *runner, size_t socket, double until)
{
    struct sim_sampled *program = runner->program;
    double busy = 0, watts = SIM_SAMPLED_BASE_WATTS, seconds = until - runner->now;
    for (size_t t = socket; t < program->threads; t += program->sockets) {
        if (function_of(runner, t)->kind != SIM_SLEEP) {
            busy++;
            watts += function_of(runner, t)->watts - SIM_SAMPLED_BASE_WATTS;
        }
    }
    double factor = set_power(runner, socket, watts);
    for (size_t t = socket; t < program->threads; t += program->sockets) {
        struct sim_function *function = function_of(runner, t);
        if (function->kind == SIM_SLEEP)
            continue;
        double joules =
            factor * seconds * (function->watts - SIM_SAMPLED_BASE_WATTS * (1 - 1 / busy));
        function->seconds += seconds;
        function->joules[socket] += joules;
        program->thread_joules[t] += joules;
        runner->threads[t].to_sample -= seconds;
    }
}

static void step(struct runner *runner, double until)
{
    const double tiny = 1e-10;
    for (size_t t = 0; t < runner->program->threads; t++) {
        until = fmin(until, runner->threads[t].turn_ends);
        if (function_of(runner, t)->kind != SIM_SLEEP)
            until = fmin(until, runner->now + runner->threads[t].to_sample);
    }
    for (size_t socket = 0; socket < runner->program->sockets; socket++)
        draw(runner, socket, until);
    world.machine->sleep_until(until);
    runner->now = world.machine->now;
    for (size_t t = 0; t < runner->program->threads; t++) {
        struct thread *thread = &runner->threads[t];
        if (thread->to_sample < tiny && function_of(runner, t)->kind == SIM_CODE)
            record(runner, t,
                   (struct cli_record){.kind = CLI_RECORD_SAMPLE,
                                       .sample.address = CODE + thread->function * FUNCTION_BYTES});
        thread->to_sample += thread->to_sample < tiny ? 1 / runner->program->rate : 0;
        if (thread->turn_ends < runner->now + tiny)
            begin_turn(runner, t);
    }
}

static void run_until(struct runner *runner, double end)
{
    struct sim_sampled *program = runner->program;
    double before = runner->now - runner->begin;
    while (runner->now < end - 1e-9)
        step(runner, end);
    require(cli_recording_advance(runner->recording, runner->now) == 0);
    size_t quarter = (size_t)(4 * before / program->seconds);
    struct mallinfo2 heap = mallinfo2();
    if (quarter % 2 == 1)
        program->heap_bytes[quarter / 2] =
            fmax(program->heap_bytes[quarter / 2], (double)(heap.uordblks + heap.hblkhd));
}

static double cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

void sim_sampled_run(struct sim_sampled *program)
{
    struct runner runner = {.program = program, .random = program->seed};
    int sockets[SIM_SAMPLED_THREADS];
    struct sim_machine *machine = world_create();
    sim_machine_add_zone(machine, "intel-rapl:0", "package-0", SIM_SAMPLED_BASE_WATTS);
    if (program->sockets > 1)
        sim_machine_add_zone(machine, "intel-rapl:1", "package-1", SIM_SAMPLED_BASE_WATTS);
    machine->now = 1 + sim_uniform(&runner.random);
    world_start();
    runner.begin = runner.now = world.profile->begin;
    for (size_t t = 0; t < program->threads; t++)
        sockets[t] = (int)(t % program->sockets);
    for (size_t f = 0; f < program->count; f++)
        runner.weights += program->functions[f].weight;
    struct cli_recording_options options = {{program->rate, false},    true,    runner.begin,
                                            JM_LONGEST_FINAL_WAIT + 1, sockets, program->threads};
    require(cli_recording_new(&runner.recording, &world.session, &options) == 0);
    for (size_t t = 0; t < program->threads; t++)
        begin_thread(&runner, t);
    for (int round = 1; round <= 20 * program->seconds; round++)
        run_until(&runner, runner.begin + round / 20.0);
    for (size_t socket = 0; socket < program->sockets; socket++)
        sim_machine_draw(machine, &machine->zones[socket].trace, SIM_SAMPLED_BASE_WATTS);
    double ended = cpu_seconds();
    world_collect();
    require(cli_recording_conclude(runner.recording, &world.result) == 0);
    program->report_seconds = cpu_seconds() - ended;
    cli_recording_free(runner.recording);
}

const struct jm_result_row *sim_sampled_row(size_t function)
{
    const struct jm_result_rows *rows = &world.result.rows[JM_FUNCTIONS];
    char module[32];
    jm_format_into(module, sizeof module, "f%zu", function);
    for (size_t r = 0; r < rows->count; r++) {
        if (rows->at[r].module && strcmp(rows->at[r].module, module) == 0)
            return &rows->at[r];
    }
    return NULL;
}
