set(names log marks saved wire phrases machine elf jit mangled)
if(NOT JOULEMARK_FUZZ)
  # Never built. It tells the linter how the files are compiled.
  list(TRANSFORM names APPEND .c)
  add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${names} fuzz.c)
  target_link_libraries(fuzz_sources PRIVATE joulemark_commands sim_world)
  return()
endif()

# The tests run each fuzzer briefly from a fixed seed. `make fuzz` runs them for longer.
add_custom_target(fuzzers)
foreach(name ${names})
  add_executable(fuzz_${name} ${name}.c fuzz.c)
  target_link_libraries(fuzz_${name} PRIVATE joulemark_commands sim_world)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  add_dependencies(fuzzers fuzz_${name})
  add_test(NAME fuzz_${name}
    COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/run.sh $<TARGET_FILE:fuzz_${name}> -seed=1 -runs=1500)
endforeach()
