set(drivers ${PROJECT_BINARY_DIR}/sim-drivers)

add_library(sim_machine STATIC files.c machine.c sensor.c trace.c)
target_include_directories(sim_machine PUBLIC ..)
target_compile_definitions(sim_machine PUBLIC
  SIM_DRIVERS="${drivers}" SIM_OLD_DRIVERS="${drivers}/old")
target_link_libraries(sim_machine PUBLIC m -pthread)
target_compile_options(sim_machine PRIVATE -O2) # it answers every poll, under sanitizers too
set_target_properties(sim_machine PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

function(add_driver target name directory)
  add_library(${target} SHARED ${ARGN})
  target_link_libraries(${target} PRIVATE sim_machine)
  set_target_properties(${target} PROPERTIES
    OUTPUT_NAME ${name} SOVERSION 1 LIBRARY_OUTPUT_DIRECTORY ${directory})
endfunction()
add_driver(sim_nvml nvidia-ml ${drivers} nvml.c)
add_driver(sim_old_nvml nvidia-ml ${drivers}/old nvml.c)
add_driver(sim_cuda cuda ${drivers} cuda.c cuda_launch.c)
target_link_libraries(sim_cuda PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(sim_old_nvml PRIVATE SIM_OLD_DRIVER)

# Its name has no version, so that it is not taken for the libcupti that PyTorch links.
add_library(sim_cupti MODULE cupti.c cupti_buffers.c cupti_faults.c)
target_link_libraries(sim_cupti PRIVATE sim_machine ${CMAKE_DL_LIBS})
set_target_properties(sim_cupti PROPERTIES OUTPUT_NAME cupti LIBRARY_OUTPUT_DIRECTORY ${drivers})

add_executable(sim-player player.c player_hooks.c playlist.c)
target_link_libraries(sim-player PRIVATE sim_cuda sim_machine ${CMAKE_DL_LIBS})
target_compile_definitions(sim-player PRIVATE JOULEMARK_LIBRARY="$<TARGET_FILE:joulemark>")
add_dependencies(sim-player joulemark)
set_target_properties(sim-player PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(sim_world STATIC faults.c gate_trials.c kernel_runs.c playlist.c programs.c
  ranks.c results.c sampled.c trial.c world.c)
target_link_libraries(sim_world PUBLIC sim_machine joulemark_commands)
add_dependencies(sim_world sim_nvml)

add_executable(joulemark-sim launcher.c)
target_link_libraries(joulemark-sim PRIVATE sim_machine)
add_dependencies(joulemark-sim sim_nvml sim_old_nvml sim_cuda sim_cupti sim-player)
set_target_properties(joulemark-sim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

add_library(sim_perf STATIC perf.c)
target_link_libraries(sim_perf PUBLIC sim_machine)
target_link_options(sim_perf INTERFACE "LINKER:--wrap=syscall,--wrap=read,--wrap=close"
  "LINKER:--undefined=__wrap_read")

# The command, on a kernel that has uncore units.
add_executable(joulemark-uncore ${PROJECT_SOURCE_DIR}/cli/main.c)
target_link_libraries(joulemark-uncore PRIVATE joulemark_commands sim_perf)
set_target_properties(joulemark-uncore PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)

add_library(sim_scarcity STATIC scarcity.c)
target_link_libraries(sim_scarcity PUBLIC sim_machine)
target_link_options(sim_scarcity INTERFACE "LINKER:--undefined=__wrap_malloc")
foreach(call malloc calloc realloc aligned_alloc strdup strndup open opendir fopen pread write rename
             pthread_create)
  target_link_options(sim_scarcity INTERFACE "LINKER:--wrap=${call}")
endforeach()
