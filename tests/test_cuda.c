/* Timing on CUDA events, and waiting for the GPU at edges, on the simulated driver. */
#include "check.h"

#include "sim/cuda.h"

#include <pthread.h>

static int a_stream, another_stream;

static void start(int gpus)
{
    sim_cuda_forget();
    world_create();
    for (int i = 0; i < gpus; i++)
        sim_machine_add_gpu(world.machine, "h100");
    world_start();
    world_pass(0.5);
}

static struct jm_quantity time_kernel(jm_meter *meter, double seconds, double watts)
{
    jm_reading reading;
    assert_ok(jm_meter_start(meter));
    sim_cuda_launch(seconds, watts);
    assert_ok(jm_meter_stop(meter));
    assert_ok(jm_meter_read(meter, &reading));
    return quantity_of(reading);
}

TEST(cuda_time_is_the_gpus_and_stopping_does_not_wait)
{
    jm_meter *meter;
    jm_stats stats;
    start(2);
    sim_cuda_use_device(0);
    assert_ok(jm_meter_open(&meter, "cuda-time"));
    sim_cuda_launch(1, 300);
    for (int i = 1; i <= 100; i++) {
        assert_ok(jm_meter_start(meter));
        sim_cuda_launch(0.001 * i, 300);
        assert_ok(jm_meter_stop(meter));
    }
    assert_near(world.machine->now, 0.5, 1e-9);
    assert_ok(jm_meter_stats(meter, &stats));
    assert_int_equal(stats.count, 100);
    assert_near(stats.total, 5.05, 1e-5);
    for (int i = 0; i < 3000; i++) {
        sim_cuda_use_device(i / 2000);
        assert_ok(jm_meter_start(meter));
        sim_cuda_launch(1e-4, 300);
        assert_ok(jm_meter_stop(meter));
    }
    assert_holds(time_kernel(meter, 0.02, 300), 0.02, 0.01);
    assert_ok(jm_meter_stats(meter, &stats));
    assert_near(stats.total, 5.37, 1e-5);
    jm_meter_close(meter);
    assert_int_equal(sim_cuda_forget(), 0);
}

TEST(cuda_is_never_started_for_a_program_that_has_not)
{
    jm_meter *timer, *energy;
    jm_reading reading;
    start(1);
    assert_ok(jm_meter_open(&timer, "cuda-time"));
    assert_fails(jm_meter_start(timer), ENODEV, "no CUDA context");
    assert_ok(jm_energy_meter_open(&energy, &world.session, "gpu"));
    assert_ok(jm_profile_synchronise(world.profile, 1));
    assert_ok(jm_meter_start(energy));
    world_work("host", 1, &world.machine->gpus[0].trace, 75);
    assert_ok(jm_meter_stop(energy));
    assert_ok(jm_meter_read(energy, &reading));
    world_collect();
    assert_int_equal(reading.flags | energy_of("host", "total").flags, 0);
    assert_int_equal(world.machine->cuda_starts, 0);
    jm_meter_close(timer);
    jm_meter_close(energy);
}

TEST(kept_cycles_of_cuda_time_come_as_the_gpu_finishes_them)
{
    jm_meter *meter;
    jm_cycle cycle;
    start(1);
    sim_cuda_use_device(0);
    assert_ok(jm_meter_open(&meter, "cuda-time"));
    assert_ok(jm_meter_keep_cycles(meter, NULL, NULL));
    for (int i = 1; i <= 3; i++) {
        assert_ok(jm_meter_start(meter));
        sim_cuda_launch(i, 300);
        assert_ok(jm_meter_stop(meter));
    }
    assert_int_equal(jm_meter_poll(meter, &cycle), 0);
    world_pass(1.5);
    assert_int_equal(jm_meter_poll(meter, &cycle), 1);
    assert_near(cycle.reading.value, 1, 1e-5);
    assert_int_equal(jm_meter_poll(meter, &cycle), 0);
    sim_cuda_reset_device();
    assert_int_equal(jm_meter_poll(meter, &cycle), 1);
    assert_true(cycle.number == 1 && isnan(cycle.reading.value));
    jm_meter_close(meter);
    sim_cuda_forget();
}

TEST(a_gpu_meter_waits_for_its_own_gpu)
{
    jm_meter *meter;
    start(3);
    sim_cuda_use_device(1);
    sim_cuda_launch(60, 100);
    sim_cuda_use_device(0);
    sim_cuda_launch(0.7, 600);
    assert_ok(jm_energy_meter_open(&meter, &world.session, "gpu:0"));
    struct jm_quantity energy = time_kernel(meter, 0.5, 400);
    assert_holds(energy, 200, 5);
    assert_int_equal(energy.flags, 0);
    assert_int_equal(world.machine->gpus[1].synchronisations, 0);
    assert_false(world.machine->gpus[2].has_context);

    assert_ok(jm_meter_synchronise(meter, 0));
    assert_true(time_kernel(meter, 0.5, 400).flags & JM_UNSYNCHRONISED);
    assert_int_equal(world.machine->gpus[0].synchronisations, 2);
    jm_meter_close(meter);
}

static void launch_in_region(const char *name)
{
    assert_ok(jm_profile_begin(world.profile, name));
    sim_cuda_launch(0.5, 400);
    world_pass(0.001);
    assert_ok(jm_profile_end(world.profile, name));
}

static void wait_half_a_second(void *calls)
{
    world_pass(++*(int *)calls % 2 == 0 ? 0.499 : 0);
}

TEST(regions_wait_on_request_and_are_flagged_otherwise)
{
    int hook_calls = 0;
    start(1);
    sim_cuda_use_device(0);
    launch_in_region("loose");
    assert_int_equal(world.machine->gpus[0].synchronisations, 0);
    assert_ok(jm_profile_synchronise(world.profile, 1));
    launch_in_region("waited");
    assert_ok(jm_profile_set_synchroniser(world.profile, wait_half_a_second, &hook_calls));
    launch_in_region("hooked");
    world_collect();
    assert_int_equal(hook_calls, 2);
    assert_true(energy_of("loose", "total").flags & JM_UNSYNCHRONISED);
    assert_contains(all_warnings(), "JOULEMARK_SYNC");
    assert_int_equal(energy_of("waited", "total").flags | energy_of("hooked", "total").flags, 0);
    assert_within_percent(energy_of("waited", "total").value, 200, 3);
    assert_within_percent(energy_of("hooked", "total").value, 200, 3);
}

TEST(a_graph_capture_is_never_broken)
{
    for (int blocking = 0; blocking < 2; blocking++) {
        jm_meter *timer, *energy;
        start(1);
        sim_cuda_use_device(0);
        assert_ok(jm_meter_open(&timer, "cuda-time"));
        assert_ok(jm_energy_meter_open(&energy, &world.session, "total"));
        assert_ok(jm_profile_synchronise(world.profile, 1));
        assert_ok(jm_thread_stream(blocking ? NULL : &a_stream));
        assert_ok(jm_meter_set_stream(timer, blocking ? &another_stream : NULL));
        world.machine->captured_stream = &a_stream;
        world.machine->capture_blocks = blocking;
        assert_fails(jm_meter_start(timer), EBUSY, "captured");
        assert_true(time_kernel(energy, 0.1, 300).flags & JM_UNSYNCHRONISED);
        launch_in_region("captured");
        world_collect();
        assert_true(energy_of("captured", "total").flags & JM_UNSYNCHRONISED);
        assert_int_equal(world.machine->broken_captures, 0);
        jm_meter_close(timer);
        jm_meter_close(energy);
    }
}

TEST(a_reset_devices_events_are_left_alone)
{
    jm_meter *meter;
    jm_stats stats;
    jm_reading reading;
    start(1);
    sim_cuda_use_device(0);
    assert_ok(jm_meter_open(&meter, "cuda-time"));
    assert_holds(time_kernel(meter, 0.02, 300), 0.02, 0.01);
    sim_cuda_reset_device();
    assert_holds(time_kernel(meter, 0.03, 300), 0.03, 0.01);
    assert_ok(jm_meter_stats(meter, &stats));
    assert_near(stats.total, 0.05, 1e-6);
    assert_int_equal(stats.flags, 0);

    /* A cycle that was never read goes with its events, and so does one that is still running. */
    assert_ok(jm_meter_start(meter));
    assert_ok(jm_meter_stop(meter));
    sim_cuda_reset_device();
    assert_fails(jm_meter_read(meter, &reading), ENODATA, "reset");
    assert_ok(jm_meter_start(meter));
    sim_cuda_reset_device();
    assert_ok(jm_meter_stop(meter));
    assert_fails(jm_meter_read(meter, &reading), ENODATA, "reset");
    assert_holds(time_kernel(meter, 0.01, 300), 0.01, 0.01);
    assert_ok(jm_meter_stats(meter, &stats));
    assert_near(stats.total, 0.06, 1e-6);
    assert_int_equal(stats.flags, JM_GAP);
    sim_cuda_reset_device();
    jm_meter_close(meter);
    assert_int_equal(world.machine->dead_event_uses, 0);
}

static void *name_a_stream_and_wait(void *barrier)
{
    jm_thread_stream(&a_stream);
    pthread_barrier_wait(barrier);
    pthread_barrier_wait(barrier);
    return NULL;
}

TEST(another_threads_capture_is_not_broken)
{
    jm_meter *timer, *energy;
    jm_reading reading;
    pthread_t thread;
    pthread_barrier_t barrier;
    start(1);
    sim_cuda_use_device(0);
    assert_ok(jm_thread_stream(NULL));
    assert_ok(jm_meter_open(&timer, "cuda-time"));
    assert_ok(jm_energy_meter_open(&energy, &world.session, "gpu"));
    pthread_barrier_init(&barrier, NULL, 2);
    assert_int_equal(pthread_create(&thread, NULL, name_a_stream_and_wait, &barrier), 0);
    pthread_barrier_wait(&barrier);
    world.machine->captured_stream = &a_stream;
    uint32_t flags = time_kernel(energy, 0.1, 300).flags;
    int timed = jm_meter_start(timer);
    timed = timed != 0 ? timed : jm_meter_stop(timer);
    int read = jm_meter_read(timer, &reading);
    pthread_barrier_wait(&barrier);
    pthread_join(thread, NULL);
    assert_int_equal(world.machine->broken_captures, 0);
    assert_true(flags & JM_UNSYNCHRONISED);
    assert_int_equal(timed, 0);
    assert_int_equal(read, -EBUSY);

    /* A thread's stream is forgotten with it, and a meter's when it is closed. */
    assert_ok(jm_meter_set_stream(timer, &another_stream));
    world.machine->captured_stream = &another_stream;
    assert_true(time_kernel(energy, 0.1, 300).flags & JM_UNSYNCHRONISED);
    assert_int_equal(world.machine->broken_captures, 0);
    jm_meter_close(timer);
    for (int i = 0; i < 2; i++) {
        world.machine->captured_stream = i == 0 ? &a_stream : &another_stream;
        world.machine->broken_captures = 0;
        time_kernel(energy, 0.1, 300);
        assert_int_equal(world.machine->broken_captures, 2);
    }
    jm_meter_close(energy);
}

RUN_TESTS(CASE(a_reset_devices_events_are_left_alone), CASE(another_threads_capture_is_not_broken),
          CASE(cuda_time_is_the_gpus_and_stopping_does_not_wait),
          CASE(cuda_is_never_started_for_a_program_that_has_not),
          CASE(kept_cycles_of_cuda_time_come_as_the_gpu_finishes_them),
          CASE(a_gpu_meter_waits_for_its_own_gpu),
          CASE(regions_wait_on_request_and_are_flagged_otherwise),
          CASE(a_graph_capture_is_never_broken))
