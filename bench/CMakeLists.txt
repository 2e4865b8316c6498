function(add_benchmark name)
  add_executable(bench_${name} EXCLUDE_FROM_ALL ${name}.c bench.c)
  target_link_libraries(bench_${name} PRIVATE ${ARGN} m -pthread)
  target_include_directories(bench_${name} PRIVATE ../src)
  add_dependencies(benchmarks bench_${name})
endfunction()

add_custom_target(benchmarks)
add_benchmark(region_speed joulemark)
add_benchmark(command_cost joulemark)
add_benchmark(sampler_cost joulemark sim_machine)
add_benchmark(simulated sim_world)
add_benchmark(recorded sim_world)
target_compile_definitions(bench_command_cost PRIVATE
  JOULEMARK_COMMAND="$<TARGET_FILE:joulemark_command>")
add_dependencies(bench_command_cost joulemark_command)

set(small_machine joulemark-sim --sockets 2 --gpu h100 --)
set(eight_gpus "")
foreach(gpu RANGE 1 8)
  list(APPEND eight_gpus --gpu h100)
endforeach()

add_custom_target(run_bench USES_TERMINAL
  COMMAND ${small_machine} $<TARGET_FILE:bench_region_speed>
  COMMAND bench_command_cost
  COMMAND ${small_machine} $<TARGET_FILE:bench_sampler_cost>)
add_custom_target(run_bench_accuracy USES_TERMINAL
  COMMAND bench_recorded ${JOULEMARK_DATA}/gpu/truth
  COMMAND bench_simulated
  COMMAND joulemark-sim ${eight_gpus} -- $<TARGET_FILE:bench_sampler_cost> many)
add_dependencies(run_bench benchmarks)
add_dependencies(run_bench_accuracy benchmarks)
