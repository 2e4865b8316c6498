/* One sampler for the ranks of a node. On simulated time, the ranks are sessions of one process. */
#include "check.h"

#include "base/shared_memory.h"
#include "sampler/sampler.h"

#include <signal.h>
#include <sys/shm.h>
#include <sys/wait.h>
#include <unistd.h>

enum { MOST_OTHERS = 63 };

/* The world's own session is the rank whose figures are checked. */
static struct other {
    struct jm_session session;
    double next;
} others[MOST_OTHERS];
static size_t other_count;

static void add_other(const char *visible_devices)
{
    struct jm_machine_options options = world.options;
    options.visible_devices = visible_devices;
    assert_ok(jm_session_open(&others[other_count].session, &options, world.session.clock));
    others[other_count++].next = world.machine->now;
}

static void close_others(void)
{
    while (other_count > 0)
        jm_session_close(&others[--other_count].session);
}

/* The world's own sampler steps meanwhile, unless it is stalled. */
static void pass_for_all(double seconds, void (*pass)(double))
{
    for (double end = world.machine->now + seconds;;) {
        struct other *first = NULL;
        for (struct other *other = others; other < &others[other_count]; other++)
            first = other->next <= end && (!first || other->next < first->next) ? other : first;
        pass(fmax(0, (first ? first->next : end) - world.machine->now));
        if (!first)
            return;
        first->next = jm_sampler_step(first->session.sampler);
    }
}

static struct sim_gpu *start_node(size_t ranks, bool has_counter)
{
    struct sim_gpu *gpu = sim_machine_add_gpu(world_create(), "h100");
    gpu->card.has_counter = has_counter;
    world.options.neighbours = (unsigned)ranks;
    world.options.job = ranks > 1;
    world_start();
    while (other_count + 1 < ranks)
        add_other(NULL);
    return gpu;
}

/* Calls that are shorter than the card's update. Returns the joules of "hot". */
static double work_until(double end, struct sim_gpu *gpu, uint64_t *random)
{
    double truth = 0;
    for (bool is_hot = true; world.machine->now < end; is_hot = !is_hot) {
        double seconds = 0.08 * sim_uniform(random);
        sim_machine_draw(world.machine, &gpu->trace, is_hot ? 400 : 100);
        assert_ok(jm_profile_begin(world.profile, is_hot ? "hot" : "cold"));
        pass_for_all(seconds, world_pass);
        assert_ok(jm_profile_end(world.profile, is_hot ? "hot" : "cold"));
        truth += is_hot ? 400 * seconds : 0;
    }
    return truth;
}

/* The world's rank is stalled at first, so that another is on duty. */
static double count_calls(size_t ranks, struct jm_quantity *hot)
{
    struct sim_gpu *gpu = start_node(ranks, true);
    uint64_t random = 1, at_start = world.machine->nvml_calls;
    pass_for_all(0.2, ranks > 1 ? world_stall : world_pass);
    double truth = work_until(15, gpu, &random);
    double calls = (double)(world.machine->nvml_calls - at_start);
    close_others();
    world_collect();
    *hot = energy_of("hot", "gpu:0");
    assert_holds(*hot, truth, 5);
    return calls;
}

TEST(many_ranks_poll_as_one_does_and_lose_no_resolution)
{
    struct jm_quantity alone, shared;
    double one = count_calls(1, &alone), many = count_calls(64, &shared);
    print_message("calls: %.0f and %.0f; ± %.2f and %.2f J\n", one, many, alone.uncertainty,
                  shared.uncertainty);
    /* The times of polls are random, and so is their number by a few percent. */
    assert_within_percent(many, one, 5);
    assert_true(shared.uncertainty < 1.15 * alone.uncertainty);
}

/* A card without a counter would show any time in which nobody polled as a gap. */
TEST(another_rank_takes_over_from_one_that_stops)
{
    for (int has_counter = 0; has_counter < 2; has_counter++) {
        struct sim_gpu *gpu = start_node(2, has_counter);
        uint64_t random = 2;
        pass_for_all(0.2, world_stall);
        double truth = work_until(5, gpu, &random);
        /* It was the other that polled, and it neither resigns nor returns. */
        uint64_t calls = world.machine->nvml_calls;
        others[0].next = INFINITY;
        world_pass(0.02);
        assert_int_equal(world.machine->nvml_calls, calls);
        sim_machine_draw(world.machine, &gpu->trace, 100);
        world_pass(0.25);
        assert_true(world.machine->nvml_calls > calls);
        truth += work_until(10, gpu, &random);
        world_collect();
        close_others();
        assert_holds(energy_of("hot", "gpu:0"), truth, has_counter ? 5 : 25);
        assert_false(energy_of(NULL, "gpu:0").flags & (JM_GAP | JM_PARTIAL));
    }
}

TEST(a_counter_that_wraps_is_followed_across_ranks)
{
    struct sim_zone *zone = sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 100);
    zone->range = 300000000;
    machine_file("sys/class/powercap/intel-rapl:0/max_energy_range_uj", "300000000\n");
    world.options.job = 1;
    world_start();
    add_other(NULL);
    for (int turn = 0; turn < 10; turn++) {
        others[0].next = turn % 2 ? INFINITY : world.machine->now;
        pass_for_all(1, turn % 2 ? world_pass : world_stall);
    }
    world_collect();
    close_others();
    /* The last reading may be one update old. */
    assert_near(energy_of(NULL, "cpu:0").value, 1000, 0.1);
    assert_int_equal(energy_of(NULL, "cpu:0").flags, 0);
}

TEST(ranks_with_cards_of_their_own_keep_one_budget)
{
    world_create();
    for (int i = 0; i < 4; i++)
        sim_machine_add_gpu(world.machine, "h100")->call_seconds = 0.002;
    sim_machine_draw(world.machine, &world.machine->gpus[0].trace, 300);
    world.machine->sleep_until = NULL;
    world.options.job = 1;
    world.options.visible_devices = world.machine->gpus[0].uuid;
    world_start();
    for (int i = 1; i < 4; i++)
        add_other(world.machine->gpus[i].uuid);
    pass_for_all(5, world_pass);
    double before = world.machine->nvml_seconds;
    pass_for_all(20, world_pass);
    assert_true(world.machine->nvml_seconds - before < 0.05 * 20);
    close_others();
    world_collect();
    assert_holds(energy_of(NULL, "gpu:0"), 300 * world.result.seconds, 3);
}

/* Of this odd size, or -1. */
enum { ODD_SIZE = 123 * 64, HEADER_SIZE = 64 };
static int mode_of_segment(pid_t maker)
{
    struct shm_info all;
    struct shmid_ds about;
    for (int index = shmctl(0, SHM_INFO, (void *)&all); index >= 0; index--) {
        if (shmctl(index, SHM_STAT, &about) >= 0 && about.shm_segsz == ODD_SIZE + HEADER_SIZE &&
            about.shm_cpid == maker)
            return (int)(about.shm_perm.mode & 0777);
    }
    return -1;
}

struct page {
    pthread_mutex_t lock;
    pid_t maker;
    int visitors;
};

static void set_up_page(void *memory)
{
    struct page *page = memory;
    jm_shared_lock_init(&page->lock);
    page->maker = getpid();
}

/* Joins at the same moment as the others, and is killed. The last dies with the lock. */
static _Noreturn void visit(uint64_t name, int start, int done, int visitors)
{
    char byte;
    struct page *page =
        read(start, &byte, 1) == 0 ? jm_shared_memory_join(name, ODD_SIZE, set_up_page) : NULL;
    if (page) {
        jm_shared_lock(&page->lock);
        if (++page->visitors < visitors)
            pthread_mutex_unlock(&page->lock);
    }
    close(done);
    for (;;)
        pause();
}

TEST(the_memory_is_one_and_private_and_outlives_nobody)
{
    enum { VISITORS = 16 };
    pid_t visitors[VISITORS];
    int start[2] = {-1, -1}, done[2] = {-1, -1};
    uint64_t name = (uint64_t)getpid();
    assert_true(pipe(start) == 0 && pipe(done) == 0);
    for (int i = 0; i < VISITORS; i++) {
        if ((visitors[i] = fork()) == 0) {
            close(start[1]);
            visit(name, start[0], done[1], VISITORS);
        }
        assert_true(visitors[i] > 0);
    }
    close(start[1]);
    close(done[1]);
    bool have_come = read(done[0], &(char){0}, 1) == 0;
    struct page *page = jm_shared_memory_join(name, ODD_SIZE, set_up_page);
    for (int i = 0; i < VISITORS; i++) {
        kill(visitors[i], SIGKILL);
        waitpid(visitors[i], NULL, 0);
    }
    close(start[0]);
    close(done[0]);
    assert_true(have_come && page);
    jm_shared_lock(&page->lock);
    assert_int_equal(page->visitors, VISITORS);
    pthread_mutex_unlock(&page->lock);
    pid_t maker = page->maker;
    assert_int_equal(mode_of_segment(maker), 0600);
    struct page *other = jm_shared_memory_join(~name, ODD_SIZE, set_up_page);
    assert_int_equal(other->visitors, 0);
    jm_shared_memory_leave(other);
    jm_shared_memory_leave(page);
    assert_int_equal(mode_of_segment(maker), -1);
}

RUN_TESTS(CASE(many_ranks_poll_as_one_does_and_lose_no_resolution),
          CASE(another_rank_takes_over_from_one_that_stops),
          CASE(a_counter_that_wraps_is_followed_across_ranks),
          CASE(ranks_with_cards_of_their_own_keep_one_budget),
          CASE(the_memory_is_one_and_private_and_outlives_nobody))
