/* Spans, attachments and units of work, on simulated time. */
#include "check.h"

static struct sim_trace *package;

static void start(void)
{
    package = &sim_machine_add_zone(world_create(), "intel-rapl:0", "package-0", 40)->trace;
    world_start();
}

static void draw(double seconds, double watts)
{
    world_work(NULL, seconds, package, watts);
}

static jm_span open_span(const char *name, jm_place parent)
{
    jm_span span;
    assert_ok(jm_profile_span_enter(world.profile, &span, jm_region_get(name), parent));
    return span;
}

static void end_span(jm_span span)
{
    assert_ok(jm_profile_span_end(world.profile, span));
}

static void begin(const char *name)
{
    assert_ok(jm_profile_begin(world.profile, name));
}

static void pop(void)
{
    assert_ok(jm_profile_pop(world.profile));
}

static double joules(const char *path, enum jm_energy_kind kind)
{
    return jm_result_total(&world.result, region_at(path), kind).value;
}

static void on_another_thread(void *(*action)(void *), void *arg)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, action, arg), 0);
    assert_int_equal(pthread_join(thread, NULL), 0);
}

static void *end_it(void *span)
{
    jm_profile_span_end(world.profile, *(jm_span *)span);
    return NULL;
}

TEST(spans_overlap_and_end_on_any_thread)
{
    start();
    jm_span a = open_span("a", JM_TOP);
    draw(1, 100);
    jm_span b = open_span("b", JM_HERE);
    draw(2, 150);
    on_another_thread(end_it, &a);
    draw(1, 60);
    end_span(b);
    draw(1, 40);
    world_collect();
    assert_near(region_at("a")->seconds, 3, 1e-6);
    assert_holds(energy_of("a", "total"), 400, 1);
    assert_holds(energy_of("b", "total"), 360, 1);
    assert_true(energy_of("a", "total").flags & JM_SHARED);
    assert_within_percent(joules("a", JM_SHARE), 250, 1);
    assert_within_percent(joules("b", JM_SHARE), 210, 1);
}

TEST(a_share_counts_every_open_call)
{
    jm_span requests[3];
    start();
    jm_span other = open_span("other", JM_TOP);
    for (int i = 0; i < 3; i++)
        requests[i] = open_span("request", JM_TOP);
    draw(2, 100);
    for (int i = 0; i < 3; i++)
        end_span(requests[i]);
    end_span(other);
    world_collect();
    assert_int_equal(region_at("request")->calls, 3);
    assert_near(region_at("request")->seconds, 6, 1e-6);
    assert_holds(energy_of("request", "total"), 200, 1);
    assert_within_percent(joules("request", JM_SHARE), 150, 1);
    assert_within_percent(joules("other", JM_SHARE), 50, 1);
}

TEST(a_region_lends_its_time_to_its_spans)
{
    start();
    begin("serve");
    draw(1, 50);
    jm_span request = open_span("request", JM_HERE);
    draw(1, 100);
    jm_span query = open_span("query", request);
    draw(1, 200);
    end_span(query);
    end_span(request);
    pop();
    world_collect();
    assert_near(region_at("serve")->exclusive_seconds, 1, 1e-6);
    assert_near(region_at("serve/request")->exclusive_seconds, 1, 1e-6);
    assert_holds(energy_of("serve", "total"), 350, 1);
    assert_holds(energy_of("serve/request/query", "total"), 200, 1);
    assert_within_percent(joules("serve", JM_EXCLUSIVE), 50, 2);
    assert_within_percent(joules("serve/request", JM_SHARE), 300, 1);
    assert_false(energy_of("serve/request", "total").flags & JM_SHARED);
}

/* The counter's last reading is up to a millisecond old, and that costs more at a higher power. */
TEST(a_run_may_end_far_above_its_mean_power)
{
    start();
    begin("run");
    draw(2, 20);
    draw(0.1, 240);
    pop();
    world_collect();
    assert_holds(world.result.channels.at[0].energy, 64, 0.5);
    assert_holds(energy_of("run", "total"), 64, 0.5);
}

TEST(a_span_may_outlive_its_parent)
{
    start();
    jm_span parent = open_span("parent", JM_TOP), child = open_span("child", parent);
    draw(1, 100);
    end_span(parent);
    draw(1, 100);
    end_span(child);
    end_span(open_span("late", parent));
    world_collect();
    assert_near(region_at("parent")->seconds, 1, 1e-6);
    assert_holds(energy_of("parent/child", "total"), 200, 1);
    assert_int_equal(region_at("parent/late")->calls, 1);
}

static void *help(void *place)
{
    jm_profile_attach(world.profile, *(jm_place *)place);
    world_work("part", 2, package, 100);
    jm_profile_work(world.profile, "cell", 4);
    jm_profile_detach(world.profile);
    return NULL;
}

TEST(an_attached_thread_works_under_the_place)
{
    start();
    begin("solve");
    draw(1, 50);
    jm_place place = jm_profile_place(world.profile);
    on_another_thread(help, &place);
    pop();
    world_collect();
    assert_int_equal(world.result.regions.count, 2);
    assert_int_equal(region_at("solve")->calls, 1);
    assert_near(region_at("solve")->exclusive_seconds, 1, 1e-6);
    assert_holds(energy_of("solve", "total"), 250, 1);
    assert_within_percent(joules("solve/part", JM_SHARE), 200, 1);
    assert_near(jm_work_amount_of(&region_at("solve")->work, "cell"), 4, 0);
}

TEST(a_paused_span_is_one_call_without_the_pause)
{
    start();
    jm_span span = open_span("generator", JM_TOP);
    struct jm_lane *lane = jm_profile_lane(world.profile);
    draw(1, 100);
    assert_ok(jm_spans_pause(lane, span, true));
    draw(2, 200);
    assert_ok(jm_spans_pause(lane, span, false));
    draw(1, 100);
    end_span(span);
    draw(1, 200);
    world_collect();
    assert_int_equal(region_at("generator")->calls, 1);
    assert_near(region_at("generator")->call_seconds.max, 2, 1e-6);
    assert_holds(energy_of("generator", "total"), 200, 1);
}

TEST(misuse_is_refused_and_changes_nothing)
{
    jm_span span;
    start();
    assert_fails(jm_profile_pop(world.profile), EINVAL, "no open region");
    assert_fails(jm_profile_detach(world.profile), EINVAL, "not attached");
    assert_fails(jm_profile_span_end(world.profile, JM_TOP), EINVAL, "not open");
    assert_fails(jm_profile_span_enter(world.profile, &span, NULL, JM_TOP), EINVAL, "region");
    jm_span ended = open_span("a", JM_TOP);
    end_span(ended);
    span = open_span("a", JM_TOP);
    assert_fails(jm_profile_span_end(world.profile, ended), EINVAL, "not open");
    assert_fails(jm_profile_reset(world.profile), EBUSY, "\"a\" is open");
    begin("outer");
    assert_fails(jm_profile_span_end(world.profile, jm_profile_place(world.profile)), EINVAL,
                 "not open");
    assert_ok(jm_profile_attach(world.profile, span));
    assert_fails(jm_profile_pop(world.profile), EINVAL, "jm_thread_detach");
    begin("inner");
    assert_fails(jm_profile_detach(world.profile), EBUSY, "\"inner\" is open");
    draw(1, 100);
    pop();
    assert_ok(jm_profile_detach(world.profile));
    pop();
    world_collect();
    assert_int_equal(region_at("a")->open_calls, 1);
    assert_near(region_at("outer")->seconds, 1, 1e-6);
    assert_within_percent(joules("a/inner", JM_SHARE) + joules("outer", JM_SHARE), 100, 1);
}

TEST(work_is_counted_exactly)
{
    start();
    assert_ok(jm_profile_work(world.profile, "file", 2));
    begin("step");
    for (int call = 0; call < 1000; call++)
        assert_ok(jm_profile_work(world.profile, "token", call));
    assert_ok(jm_profile_work(world.profile, "token", 0.5));
    assert_fails(jm_profile_work(world.profile, "token", -1), EINVAL, "not negative");
    assert_fails(jm_profile_work(world.profile, "token", INFINITY), EINVAL, "finite");
    assert_fails(jm_profile_work(world.profile, "", 1), EINVAL, "without a unit");
    for (char unit[] = "a"; unit[0] < 'a' + JM_MAX_UNITS - 2; unit[0]++)
        assert_ok(jm_profile_work(world.profile, unit, 1));
    assert_fails(jm_profile_work(world.profile, "more", 1), ENOSPC, "at most 16");
    pop();
    world_collect();
    assert_near(jm_work_amount_of(&region_at("step")->work, "token"), 499500.5, 0);
    assert_near(jm_work_amount_of(&world.result.work, "file"), 2, 0);
}

/* Calls from 10 µs to 0.1 s, so that some are listed and some only summed. */
TEST(the_shares_of_a_server_add_up_in_flat_memory)
{
    static const char *const names[] = {"get", "put", "scan"};
    enum { OPEN = 8, ROUNDS = 6000 };
    jm_span open[OPEN];
    unsigned kinds[OPEN], seed = 1;
    double truth[3] = {0};
    start();
    for (int i = 0; i < OPEN; i++)
        open[i] = open_span(names[kinds[i] = 0], JM_TOP);
    for (int round = 0; round < ROUNDS; round++) {
        int i = rand_r(&seed) % OPEN;
        end_span(open[i]);
        kinds[i] = rand_r(&seed) % 2 ? 0 : 1 + (unsigned)rand_r(&seed) % 2;
        open[i] = open_span(names[kinds[i]], JM_TOP);
        double seconds = round % 2 ? 1e-5 : 3e-3, watts = 40;
        for (i = 0; i < OPEN; i++)
            watts += 5 + 10 * kinds[i];
        draw(seconds, watts);
        for (i = 0; i < OPEN; i++)
            truth[kinds[i]] += seconds * watts / OPEN;
    }
    for (int i = 0; i < OPEN; i++)
        end_span(open[i]);
    world_collect();
    double sum = 0;
    for (int kind = 0; kind < 3; kind++) {
        assert_within_percent(joules(names[kind], JM_SHARE), truth[kind], 5);
        sum += joules(names[kind], JM_SHARE);
    }
    assert_within_percent(sum, truth[0] + truth[1] + truth[2], 0.5);
    assert_int_equal(world.profile->spans.branches.count, 1 + OPEN);
    assert_int_equal(world.profile->spans.tracks.list.count, 3);
}

static void *churn(void *parent)
{
    for (int call = 0; call < 2000; call++) {
        jm_span span;
        jm_profile_span_enter(world.profile, &span, jm_region_get("task"), *(jm_place *)parent);
        jm_profile_attach(world.profile, span);
        jm_profile_begin(world.profile, "step");
        jm_profile_work(world.profile, "item", 1);
        jm_profile_pop(world.profile);
        jm_profile_detach(world.profile);
        jm_profile_span_end(world.profile, span);
    }
    return NULL;
}

TEST(threads_at_once_lose_no_call)
{
    pthread_t threads[4];
    start();
    begin("main");
    jm_place place = jm_profile_place(world.profile);
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_create(&threads[i], NULL, churn, &place), 0);
    for (int drain = 0; drain < 200; drain++)
        jm_profile_update(world.profile);
    for (int i = 0; i < 4; i++)
        assert_int_equal(pthread_join(threads[i], NULL), 0);
    pop();
    world_collect();
    assert_int_equal(region_at("main/task")->calls, 8000);
    assert_near(jm_work_amount_of(&region_at("main/task/step")->work, "item"), 8000, 0);
}

static _Thread_local int team_level, team_thread;

static int get_level(void)
{
    return team_level;
}

static int get_thread(int level)
{
    (void)level;
    return team_thread;
}

static void *be_worker(void *name)
{
    team_level = team_thread = 1;
    jm_profile_work(world.profile, "cell", 1);
    world_work(name, 1, package, 100);
    return NULL;
}

static void *start_another_team(void *unused)
{
    jm_profile_begin(world.profile, "rival");
    on_another_thread(be_worker, "lost");
    jm_profile_pop(world.profile);
    return unused;
}

TEST(a_worker_is_not_put_under_a_guess)
{
    start();
    world.profile->hooks.openmp = (struct jm_openmp){get_level, get_thread};
    begin("solve");
    on_another_thread(be_worker, "part");
    world_collect();
    assert_lacks(all_warnings(), "OpenMP");
    on_another_thread(start_another_team, NULL);
    on_another_thread(be_worker, "part");
    pop();
    world_collect();
    assert_int_equal(region_at("solve/part")->calls, 2);
    assert_near(jm_work_amount_of(&region_at("solve")->work, "cell"), 2, 0);
    assert_int_equal(region_at("lost")->calls, 1);
    assert_contains(all_warnings(), "which of several threads started their team");
}

RUN_TESTS(CASE(spans_overlap_and_end_on_any_thread), CASE(a_share_counts_every_open_call),
          CASE(a_region_lends_its_time_to_its_spans), CASE(a_run_may_end_far_above_its_mean_power),
          CASE(a_span_may_outlive_its_parent), CASE(an_attached_thread_works_under_the_place),
          CASE(a_paused_span_is_one_call_without_the_pause),
          CASE(misuse_is_refused_and_changes_nothing), CASE(work_is_counted_exactly),
          CASE(the_shares_of_a_server_add_up_in_flat_memory), CASE(threads_at_once_lose_no_call),
          CASE(a_worker_is_not_put_under_a_guess))
