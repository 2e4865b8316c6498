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
  $<$<BOOL:${JOULEMARK_SANITIZE}>:JOULEMARK_SANITIZED>)

# A program of the kind that users write, against the shared library.
find_package(OpenMP COMPONENTS C QUIET)
add_executable(guest guest.c)
target_link_libraries(guest PRIVATE joulemark sim_machine)
if(OpenMP_C_FOUND AND NOT JOULEMARK_SANITIZE)
  target_link_libraries(guest PRIVATE OpenMP::OpenMP_C)
endif()

file(GLOB test_sources CONFIGURE_DEPENDS test_*.c)
foreach(source ${test_sources})
  get_filename_component(name ${source} NAME_WE)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE check)
  add_dependencies(${name} joulemark_command joulemark-sim guest)
  add_test(NAME ${name} COMMAND ${name})
  set_tests_properties(${name} PROPERTIES TIMEOUT 600)
endforeach()
target_link_libraries(test_check_gpu PRIVATE check_gpu_experiments sim_cuda)
target_link_libraries(test_cuda PRIVATE sim_cuda)
target_link_libraries(test_nvml PRIVATE sim_cuda)

if(NOT JOULEMARK_SANITIZE)
  add_test(NAME install COMMAND sh ${CMAKE_CURRENT_SOURCE_DIR}/install.sh
    ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR} ${CMAKE_C_COMPILER})
endif()
