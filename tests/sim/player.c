/* sim-player: a CUDA program for the simulated machine, which plays a timeline of kernels. */
#include "sim/files.h"
#include "sim/player_hooks.h"
#include "sim/playlist.h"

#include <getopt.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const char USAGE[] =
    "Usage: joulemark-sim --gpu CARD -- sim-player [OPTION]... FILE\n\n"
    "FILE is CSV with the columns name,start,end,stream and optionally range,watts. Times are in\n"
    "seconds, a range is a path such as step/forward, and names such as `Memcpy HtoD` and "
    "`Memset`\n"
    "are copies. Each pass runs up to 2 % faster or slower, and a pause of up to 2 % follows "
    "it.\n\n"
    "  --seconds S      repeat it for this long\n"
    "  --passes N       repeat it this often (1)\n"
    "  --ahead S        how far the host runs ahead of the card (0.1)\n"
    "  --vary PART      each call is up to this part longer or shorter (0)\n"
    "  --seed N         for the powers of names, and the pace (1)\n"
    "  --device N       the CUDA ordinal (0)\n"
    "  --graphs         capture each range once, and launch it as a graph\n"
    "  --regions        mark ranges as joulemark's regions, and not through NVTX\n"
    "  --trace          call jm_trace_kernels() first\n"
    "  --profiler S     start a profiler like PyTorch's after this time; 0 is before CUDA starts\n"
    "  --end HOW        wait (for the card), reset (wait, then reset it), exit (at once) or _exit\n"
    "                   (wait, then skip the exit handlers)\n"
    "  --truth FILE     write each kernel's and range's true calls, seconds and joules\n"
    "  --marks FILE     write each call's name, start and end, in Unix seconds\n";

static struct {
    double seconds, passes, ahead, vary, device, profiler_at;
    bool uses_graphs, uses_regions, traces;
    const char *end, *truth, *marks;
    uint64_t random;
} options = {.ahead = 0.1, .profiler_at = INFINITY, .end = "wait", .random = 1};

static struct sim_playlist list;
static struct sim_work *pass;
static FILE *marks;
static double started_at, unix_offset;
static bool has_profiler;

static double now(void)
{
    return sim_machine_now(sim_cuda_machine());
}

static double around_one(double part)
{
    return 1 + part * (2 * sim_uniform(&options.random) - 1);
}

/* Returns its end. A call that takes longer than recorded holds up all later ones. */
static double plan_pass(double begin)
{
    const struct sim_card *card = &sim_cuda_gpu()->card;
    double pace = around_one(0.02), end = begin;
    for (size_t i = 0; i < list.count; i++) {
        struct sim_row *row = &list.rows[i];
        double seconds = pace * (row->end - row->begin);
        double drawn = card->idle_watts + row->name->part * (card->limit_watts - card->idle_watts);
        pass[i] = (struct sim_work){row->kind,
                                    row->name->text,
                                    row->stream,
                                    begin + pace * row->begin,
                                    seconds * around_one(options.vary),
                                    row->watts > 0 ? row->watts : drawn,
                                    {&row->name->tally, &row->range->tally}};
        begin += pass[i].seconds - seconds;
        end = fmax(end, pass[i].begin + pass[i].seconds);
    }
    return end;
}

/* It sleeps until half of its lead is gone, and so launches in bursts. */
static void wait_for_turn(const struct sim_work *work)
{
    if (work->begin - now() > options.ahead)
        sim_machine_sleep_until(sim_cuda_machine(), work->begin - options.ahead / 2);
    if (!has_profiler && now() - started_at >= options.profiler_at) {
        player_start_profiler();
        has_profiler = true;
    }
}

static void play_pass(void)
{
    for (size_t first = 0, count; first < list.count; first += count) {
        const struct sim_label *range = list.rows[first].range;
        for (count = 1; options.uses_graphs && first + count < list.count &&
                        list.rows[first + count].range == range;)
            count++;
        if (first == 0 || range != list.rows[first - 1].range)
            player_move_to(range->text);
        wait_for_turn(&pass[first]);
        if (options.uses_graphs)
            sim_cuda_launch_graph(&pass[first], count);
        else
            sim_cuda_submit(&pass[first]);
    }
    player_move_to("");
    for (size_t i = 0; marks && i < list.count; i++)
        fprintf(marks, "%s,%.7f,%.7f\n", pass[i].name, unix_offset + pass[i].begin,
                unix_offset + pass[i].begin + pass[i].seconds);
}

static uint64_t play(void)
{
    struct timespec wall;
    uint64_t passes = 0;
    clock_gettime(CLOCK_REALTIME, &wall);
    started_at = now();
    unix_offset = (double)wall.tv_sec + 1e-9 * (double)wall.tv_nsec - started_at;
    if (options.uses_graphs) {
        plan_pass(0);
        sim_cuda_begin_capture();
        for (size_t i = 0; i < list.count; i++)
            sim_cuda_submit(&pass[i]);
        sim_cuda_end_capture();
    }
    for (double begin = now() + options.ahead / 2;
         passes == 0 || (double)passes < options.passes || begin - started_at < options.seconds;
         passes++) {
        double end = plan_pass(begin);
        play_pass();
        begin = fmax(end, sim_cuda_gpu()->busy_until) +
                0.02 * sim_uniform(&options.random) * (end - begin);
    }
    return passes * list.count;
}

static bool read_options(int argc, char **argv)
{
    static const struct option names[] = {
        {"seconds", required_argument, NULL, 's'}, {"passes", required_argument, NULL, 'n'},
        {"ahead", required_argument, NULL, 'a'},   {"vary", required_argument, NULL, 'v'},
        {"seed", required_argument, NULL, 'x'},    {"device", required_argument, NULL, 'd'},
        {"graphs", no_argument, NULL, 'g'},        {"regions", no_argument, NULL, 'r'},
        {"trace", no_argument, NULL, 'k'},         {"profiler", required_argument, NULL, 'p'},
        {"end", required_argument, NULL, 'e'},     {"truth", required_argument, NULL, 't'},
        {"marks", required_argument, NULL, 'm'},   {0}};
    double *const numbers[128] = {
        ['s'] = &options.seconds, ['n'] = &options.passes, ['a'] = &options.ahead,
        ['v'] = &options.vary,    ['d'] = &options.device, ['p'] = &options.profiler_at};
    const char **const texts[128] = {
        ['e'] = &options.end, ['t'] = &options.truth, ['m'] = &options.marks};
    bool *const flags[128] = {
        ['g'] = &options.uses_graphs, ['r'] = &options.uses_regions, ['k'] = &options.traces};
    for (int option; (option = getopt_long(argc, argv, "", names, NULL)) != -1;) {
        if (numbers[option])
            *numbers[option] = strtod(optarg, NULL);
        else if (texts[option])
            *texts[option] = optarg;
        else if (flags[option])
            *flags[option] = true;
        else if (option == 'x')
            options.random = strtoull(optarg, NULL, 10);
        else
            return false;
    }
    return optind == argc - 1 && getenv(SIM_VARIABLE);
}

static void finish(uint64_t calls)
{
    uint64_t waits = sim_cuda_gpu()->synchronisations;
    if (strcmp(options.end, "exit") != 0)
        cuCtxSynchronize();
    if (has_profiler)
        player_stop_profiler();
    if (strcmp(options.end, "reset") == 0)
        sim_cuda_reset_device();
    sim_cuda_close_tallies();
    if (options.truth)
        sim_playlist_write_truth(&list, options.truth);
    if (marks && fclose(marks) != 0)
        sim_die(options.marks);
    printf("played %" PRIu64 " calls, with %" PRIu64 " waits for the card\n", calls, waits);
    fflush(stdout);
    if (strcmp(options.end, "_exit") == 0)
        _exit(0);
}

int main(int argc, char **argv)
{
    if (!read_options(argc, argv)) {
        fputs(USAGE, stderr);
        return 2;
    }
    sim_playlist_read(&list, argv[optind], &options.random);
    if (!(pass = calloc(list.count, sizeof *pass)))
        sim_die("calloc");
    if (options.marks &&
        (!(marks = fopen(options.marks, "we")) || fputs("name,start,end\n", marks) < 0))
        sim_die(options.marks);
    if ((has_profiler = options.profiler_at == 0))
        player_start_profiler();
    if (options.traces)
        player_trace_kernels();
    sim_cuda_use_device((int)options.device);
    if (options.uses_regions)
        player_use_regions();
    else
        player_use_nvtx();
    finish(play());
    return 0;
}
