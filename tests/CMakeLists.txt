find_package(PkgConfig QUIET)
if(PKG_CONFIG_FOUND)
  pkg_check_modules(TEST_TOOLS QUIET IMPORTED_TARGET cmocka jansson)
endif()
if(NOT TEST_TOOLS_FOUND)
  message(STATUS "The tests are left out: they need cmocka, jansson and pkg-config (make deps)")
  add_test(NAME needs_cmocka_and_jansson_from_make_deps COMMAND false)
  return()
endif()

add_library(check STATIC check.c shell.c)
target_link_libraries(check PUBLIC sim_world PkgConfig::TEST_TOOLS)
target_compile_definitions(check PUBLIC
  JOULEMARK_DATA="${JOULEMARK_DATA}" JOULEMARK_BUILD="${PROJECT_BINARY_DIR}"
  JOULEMARK_SOURCE="${PROJECT_SOURCE_DIR}")
if(JOULEMARK_SANITIZE)
  target_compile_definitions(check PUBLIC JOULEMARK_SANITIZED)
endif()

# See traps.h.
set(exports ${PROJECT_SOURCE_DIR}/src/joulemark.map)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${exports})
file(STRINGS ${exports} lines REGEX "^ *jm_")
string(REGEX MATCHALL "jm_[a-z_]+" functions "${lines}")
list(FILTER functions EXCLUDE REGEX "^jm_private_")
list(TRANSFORM functions REPLACE ".+" "#define \\0(...) WITH_TRAPS(\\0(__VA_ARGS__))\n")
string(CONCAT macros ${functions})
file(GENERATE OUTPUT trapped_calls.h CONTENT "${macros}")
target_include_directories(check PUBLIC ${CMAKE_CURRENT_BINARY_DIR})

add_subdirectory(programs)

# From here on the code only calls and compares, and optimising it would cost more than it saves.
add_compile_options(-O0)
file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE check)
  add_dependencies(${name} joulemark_command joulemark-sim test_programs)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()
add_library(xeon STATIC xeon.c)
target_link_libraries(xeon PUBLIC check joulemark_commands sim_perf)
foreach(name test_pcm_power test_recorded_processors test_telemetry)
  target_link_libraries(${name} PRIVATE xeon)
endforeach()
add_dependencies(test_pcm_power joulemark-uncore)
foreach(name test_demangling test_symbols test_unwinding)
  target_link_libraries(${name} PRIVATE joulemark_commands)
endforeach()
target_link_libraries(test_check_gpu PRIVATE check_gpu_experiments sim_cuda)
target_link_libraries(test_bench PRIVATE sim_cuda)
target_link_libraries(test_cuda PRIVATE sim_cuda)
# The longest start first.
set_tests_properties(test_children test_faults test_loops test_manners test_tuning
  PROPERTIES COST 50)
target_link_libraries(test_faults PRIVATE sim_scarcity)
target_link_libraries(test_job PRIVATE sim_scarcity)
target_compile_definitions(test_mpi PRIVATE JOULEMARK_MPIEXEC="${MPIEXEC_EXECUTABLE}")
# Its ranks take every core, and spin while they wait.
set_tests_properties(test_mpi PROPERTIES RUN_SERIAL ON)
target_link_libraries(test_nvml PRIVATE sim_cuda)
# LeakSanitizer guesses the bounds of a loaded library's thread-local storage, and can crash on that.
set_tests_properties(test_adapters test_cupti PROPERTIES
  ENVIRONMENT ASAN_OPTIONS=intercept_tls_get_addr=0)

set(objects "$<TARGET_OBJECTS:joulemark_objects>;$<TARGET_OBJECTS:joulemark_commands>")
file(GENERATE OUTPUT objects.txt CONTENT "$<JOIN:${objects},\n>\n")
add_test(NAME layers COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/layers.sh
  ${PROJECT_SOURCE_DIR} ${CMAKE_CURRENT_BINARY_DIR}/objects.txt)
add_test(NAME cupti_layout COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/cupti_layout.sh
  ${PROJECT_SOURCE_DIR} ${CMAKE_C_COMPILER})
set_tests_properties(cupti_layout PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME pitfalls COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/pitfalls.sh)

if(NOT JOULEMARK_SANITIZE)
  add_test(NAME install COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/install.sh
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER})
endif()

if(JOULEMARK_PYTHON)
  add_test(NAME python COMMAND joulemark-sim --sockets 1 --gpu h100 --
    ${JOULEMARK_PYTHON} -B -m unittest discover -v -s ${CMAKE_CURRENT_SOURCE_DIR}/python)
  set_tests_properties(python PROPERTIES ENVIRONMENT
    "PYTHONPATH=${PROJECT_BINARY_DIR}/python;PATH=${PROJECT_BINARY_DIR}:${PROJECT_BINARY_DIR}/tests:$ENV{PATH}")
  add_test(NAME docs COMMAND joulemark-sim --sockets 1 --gpu h100 --
    ${JOULEMARK_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/docs/test_docs.py)
  set_tests_properties(docs PROPERTIES COST 100 ENVIRONMENT JOULEMARK_BUILD=${PROJECT_BINARY_DIR})
  add_test(NAME packages COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/dist/test.sh
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${JOULEMARK_PYTHON})
  set_tests_properties(packages PROPERTIES COST 100 SKIP_RETURN_CODE 77)
endif()
