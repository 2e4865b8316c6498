cmake_minimum_required(VERSION 3.16)

file(STRINGS include/joulemark.h version_line REGEX "define JOULEMARK_VERSION")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(joulemark VERSION ${version} LANGUAGES C
  DESCRIPTION "Time and energy of programs, functions and GPU kernels, with their uncertainty")

string(COMPARE EQUAL "${CMAKE_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}" top_level)
option(JOULEMARK_DEVELOP "Also build the simulator, examples, benchmarks and tests" ${top_level})
option(JOULEMARK_WERROR "Treat warnings as errors" OFF)
option(JOULEMARK_FUZZ "Also build the fuzzers, which needs clang and a sanitizer" OFF)
set(JOULEMARK_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")

get_filename_component(usual_data ../shared/data ABSOLUTE)
set(JOULEMARK_DATA "${usual_data}" CACHE PATH "Recordings; the tests that need them skip without")

if(top_level AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
add_compile_definitions(_GNU_SOURCE)
add_compile_options(
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wconversion;-Wshadow;-Wformat=2;-Wno-format-nonliteral>"
  "$<$<COMPILE_LANG_AND_ID:Fortran,GNU>:-Wall;-Wextra;-std=f2018>")
if(JOULEMARK_WERROR)
  add_compile_options(-Werror)
endif()

# The estimator's loops are only vectorised at -O3.
file(GLOB estimator_sources src/estimate/*.c src/sensor/response.c)
set_source_files_properties(${estimator_sources} PROPERTIES COMPILE_OPTIONS
  $<$<CONFIG:RelWithDebInfo>:-O3>)
if(JOULEMARK_SANITIZE)
  include(cmake/sanitize.cmake)
endif()

include(GNUInstallDirs)
set(system_libraries m -pthread ${CMAKE_DL_LIBS})
file(RELATIVE_PATH libdir_from_bindir ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_source_files_properties(src/base/adapters.c PROPERTIES
  COMPILE_DEFINITIONS JOULEMARK_LIBDIR_FROM_BINDIR="${libdir_from_bindir}")

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS src/*.c)
list(FILTER library_sources EXCLUDE REGEX "(_read|/libraries)\\.c$") # the command's alone: see cli
add_library(joulemark_objects OBJECT ${library_sources})
target_include_directories(joulemark_objects PRIVATE include src)
target_compile_options(joulemark_objects PRIVATE -pthread -fno-plt -fno-math-errno
  -ffunction-sections -fdata-sections)
set_target_properties(joulemark_objects PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

include(cmake/embed.cmake)

add_library(joulemark SHARED $<TARGET_OBJECTS:joulemark_objects>)
add_library(joulemark_static STATIC $<TARGET_OBJECTS:joulemark_objects>)
foreach(library joulemark joulemark_static)
  add_library(joulemark::${library} ALIAS ${library})
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
    $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  set_target_properties(${library} PROPERTIES OUTPUT_NAME joulemark)
endforeach()
target_link_libraries(joulemark PRIVATE ${system_libraries})
target_link_libraries(joulemark_static INTERFACE ${system_libraries})
set_target_properties(joulemark PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
  LINK_DEPENDS ${PROJECT_SOURCE_DIR}/src/joulemark.map)
# gc-sections: what only the command calls stays out of other people's programs.
# nodelete: threads, exit handlers and region handles must outlive a dlclose.
target_link_options(joulemark PRIVATE
  "LINKER:--version-script=${PROJECT_SOURCE_DIR}/src/joulemark.map" "LINKER:-z,nodelete"
  "LINKER:-Bsymbolic-functions" "LINKER:--gc-sections")

# For our own programs, which may use the library's inner functions.
add_library(joulemark_internal INTERFACE)
target_include_directories(joulemark_internal INTERFACE src)
target_link_libraries(joulemark_internal INTERFACE joulemark_static)

add_subdirectory(cli)
add_subdirectory(adapters)
include(cmake/install.cmake)
if(SKBUILD)
  add_subdirectory(bindings/python)
  return()
endif()
include(cmake/optional.cmake)

if(JOULEMARK_DEVELOP)
  include(cmake/develop.cmake)
endif()
