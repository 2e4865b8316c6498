/* Real ranks under mpirun. */
#include "shell.h"

/* Open MPI's settings, which other launchers ignore. It leaks, so test_job looks for our leaks. */
#define MPIRUN                                                                                     \
    "env OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 "                               \
    "OMPI_MCA_rmaps_base_oversubscribe=1 "                                                         \
    "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe OMPI_MCA_mpi_yield_when_idle=1 "         \
    "ASAN_OPTIONS=detect_leaks=0 OMP_NUM_THREADS=2 OMP_WAIT_POLICY=passive timeout "               \
    "200 " JOULEMARK_MPIEXEC

#define NODE "joulemark-sim --sockets 1 --gpu h100 --gpu h100 -- "

/* Runs inside two simulated machines, of which the outer has left its names in FIRST_*. */
static const char RANK_SCRIPT[] =
    "rank=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}\n"
    "[ $((rank % 2)) = 1 ] || export JOULEMARK_SYSROOT=$FIRST_ROOT "
    "JOULEMARK_SIMULATOR=$FIRST_STATE\n"
    "JOULEMARK_NODE=node$((rank % 2)) CUDA_VISIBLE_DEVICES=$((rank / 2 % 2)) exec job load\n";

TEST(a_job_on_two_nodes_counts_each_device_once)
{
    shell_needs("job");
    sim_write(here("rank.sh"), "%s", RANK_SCRIPT);
    for (int ranks = 4; ranks <= 16; ranks *= 4) {
        assert_shell(
            0,
            NODE
            "sh -c 'FIRST_ROOT=$JOULEMARK_SYSROOT FIRST_STATE=$JOULEMARK_SIMULATOR " NODE MPIRUN
            " -n %d sh rank.sh'",
            ranks);
        double truth = strtod(shell_output.out, NULL);
        load_json("job.json");
        assert_within_percent(truth, 4 * (1100 + 96), 1);
        /* Ranks that share a core reach the report one after another, and the job lasts longer. */
        double seconds = number_at("seconds/value");
        assert_true(seconds >= 4);
        assert_within_percent(number_at("energy/total/value"), truth / 4 * seconds, 3);
        assert_within_percent(number_at("regions/load/energy/total/value"), truth, 3);
        assert_within_percent(json_number_value(json_object_get(
                                  json_object_get(json_at("energy"), "node1/gpu:1"), "value")),
                              seconds * 350, 3);
        assert_int_equal(json_object_size(json_at("channels")), 8);
        assert_int_equal(json_array_size(json_at("history/curves")), 8);
        assert_true(number_at("ranks") == ranks && number_at("regions/load/ranks") == ranks &&
                    2 * number_at("nodes/node1/ranks") == ranks);
        assert_within_percent(number_at("regions/load/across_ranks/seconds/sum"), 4 * ranks, 3);
    }
}

TEST(meters_merge_and_misuse_aborts_nothing)
{
    shell_needs("job");
    assert_shell(0, MPIRUN " -n 3 job meters");
    assert_shell(0, MPIRUN " -n 3 job misuse");
    assert_contains(shell_output.err, "no/such/place.json");
    assert_contains(shell_output.err, "others      2");
    load_json("others.json");
    assert_true(number_at("ranks") == 2 && json_array_size(json_at("regions")) == 1);
    load_json("first.json");
    assert_int_equal(number_at("regions/first/open_calls"), 1);
}

TEST(reports_leave_floating_point_alone_and_need_little_stack)
{
    skip_if_sanitized("it makes frames larger");
    shell_needs("job");
    assert_shell(0, NODE MPIRUN " -n 3 job manners >bytes && sort -n bytes | tail -1");
    print_message("deepest: %s", shell_output.out);
    assert_in_range(strtol(shell_output.out, NULL, 10), 4096, 24000);
}

TEST(fortran_reports_at_finalize)
{
    shell_needs("old_mpi");
    assert_shell(0, MPIRUN " -n 2 old_mpi");
    load_json("early.json");
    assert_int_equal(number_at("regions/step/calls"), 2);
    load_json("final.json");
    assert_int_equal(number_at("regions/step/calls"), 4);
    assert_int_equal(number_at("regions/step/across_ranks/calls/min"), 2);
}

TEST(the_examples_run)
{
    shell_needs("ranks");
    assert_shell(0, MPIRUN " -n 4 ranks r.json");
    load_json("r.json");
    assert_int_equal(number_at("regions/compute/across_ranks/calls/max"), 10);
    shell_needs("stencil");
    assert_shell(0, MPIRUN " -n 2 stencil");
    assert_contains(shell_output.out, "mean temperature: .7");
    assert_contains(shell_output.err, "relax       2    800");
}

TEST(a_report_has_the_labels_of_all_ranks)
{
    shell_needs("ranks");
    assert_shell(0, MPIRUN
                 " -n 4 sh -c 'r=${OMPI_COMM_WORLD_RANK:-$PMI_RANK}; JOULEMARK_PUE=1.5 "
                 "JOULEMARK_TAGS=r=$((r %% 3)) JOULEMARK_CARBON=$((r / 3)) exec ranks r.json'");
    assert_lacks(contents_of("r.json"), "carbon_grams");
    assert_contains(contents_of("r.json"), "different figures for --carbon,");
    load_json("r.json");
    assert_near(number_at("pue"), 1.5, 0);
    assert_string_equal(string_at("tags/r"), "0|1|2");
}

TEST(profile_shows_the_waiting_of_each_rank)
{
    skip_if_sanitized("the launcher cannot preload a sanitized adapter");
    shell_needs("mpi_client");
    assert_shell(0, "joulemark-sim --sockets 1 -- joulemark profile --by mpi -o out.json -- " MPIRUN
                    " -n 2 mpi_client");
    load_json("out.json");
    assert_near(number_at("regions/MPI_Allreduce/calls"), 2, 0);
    double waited = number_at("regions/MPI_Sendrecv/regions/rank 1/seconds/value");
    assert_true(waited > number_at("regions/MPI_Sendrecv/regions/rank 0/seconds/value") + 0.2);
    assert_within_percent(number_at("regions/MPI_Sendrecv/regions/rank 1/energy/cpu:0/value"),
                          40 * waited, 10);
}

TEST(profile_as_each_rank_shares_out_the_waiting)
{
    skip_if_sanitized("the launcher cannot preload a sanitized adapter");
    shell_needs("mpi_client");
    assert_shell(0, "joulemark-sim --sockets 1 -- " MPIRUN
                    " -n 2 joulemark profile --by mpi -o job.json -- mpi_client");
    load_json("job.json");
    assert_true(number_at("ranks") == 2 && number_at("regions/MPI_Allreduce/calls") == 2);
    assert_within_percent(number_at("energy/total/value"), 48 * number_at("seconds/value"), 10);
    double waited = number_at("regions/MPI_Sendrecv/regions/rank 1/seconds/value");
    assert_true(waited > number_at("regions/MPI_Sendrecv/regions/rank 0/seconds/value") + 0.2);
    assert_within_percent(number_at("regions/MPI_Sendrecv/regions/rank 1/energy/total/value"),
                          48 * waited / 2, 10);
}

TEST(profile_follows_both_fortran_modules)
{
    skip_if_sanitized("the launcher cannot preload a sanitized adapter");
    shell_needs("mpi_fortran_client");
    assert_shell(0, MPIRUN " -n 2 joulemark profile --by mpi -o %%r.json -- mpi_fortran_client");
    load_json("1.json");
    assert_near(number_at("regions/MPI_Barrier/calls"), 1, 0);
    assert_near(number_at("regions/MPI_Allreduce/calls"), 1, 0);
    assert_near(number_at("regions/MPI_Finalize/calls"), 1, 0);
}

RUN_TESTS(CASE(profile_shows_the_waiting_of_each_rank),
          CASE(profile_as_each_rank_shares_out_the_waiting),
          CASE(profile_follows_both_fortran_modules),
          CASE(a_job_on_two_nodes_counts_each_device_once),
          CASE(meters_merge_and_misuse_aborts_nothing),
          CASE(reports_leave_floating_point_alone_and_need_little_stack),
          CASE(fortran_reports_at_finalize), CASE(the_examples_run),
          CASE(a_report_has_the_labels_of_all_ranks))
