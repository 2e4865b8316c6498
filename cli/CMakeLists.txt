file(GLOB_RECURSE command_sources CONFIGURE_DEPENDS *.c)
list(FILTER command_sources EXCLUDE REGEX "/(main|libdw_[a-z]+|traces/(gzip|nsight|torch))\\.c$")
add_library(joulemark_commands STATIC ${command_sources} ../src/base/libraries.c)
target_include_directories(joulemark_commands PUBLIC ..)
target_link_libraries(joulemark_commands PUBLIC joulemark_internal)

# These are loaded on demand (src/base/libraries.h), so only their headers are used here.
function(add_optional_library name header purpose packages)
  cmake_parse_arguments(PARSE_ARGV 4 sources "" "" "WITH;WITHOUT")
  string(TOUPPER ${name} key)
  option(JOULEMARK_${key} "Let the command ${purpose}, if ${name} is found" ON)
  if(JOULEMARK_${key})
    find_path(${key}_INCLUDE_DIR ${header})
  endif()
  if(JOULEMARK_${key} AND ${key}_INCLUDE_DIR)
    target_sources(joulemark_commands PRIVATE ${sources_WITH})
    target_include_directories(joulemark_commands SYSTEM PRIVATE ${${key}_INCLUDE_DIR})
    target_compile_definitions(joulemark_commands PRIVATE JM_HAS_${key}=1)
  else()
    message(STATUS "The command will not ${purpose}: that needs ${name} (${packages})")
    target_sources(joulemark_commands PRIVATE ${sources_WITHOUT})
    target_compile_definitions(joulemark_commands PRIVATE JM_HAS_${key}=0)
  endif()
endfunction()

file(GLOB readers CONFIGURE_DEPENDS ../src/format/*_read.c)
list(FILTER readers EXCLUDE REGEX "/absent_read\\.c$")
add_optional_library(jansson jansson.h "read saved results" "libjansson-dev or jansson-devel"
  WITH ${readers} WITHOUT ../src/format/absent_read.c)
add_optional_library(libdw elfutils/libdw.h "give stacks and source lines" "libdw-dev or elfutils-devel"
  WITH profile/symbols/libdw_frames.c profile/symbols/libdw_functions.c profile/symbols/libdw_sources.c
  WITHOUT profile/symbols/libdw_absent.c)
add_optional_library(yajl yajl/yajl_parse.h "read torch.profiler's traces" "libyajl-dev or yajl-devel"
  WITH traces/torch.c)
add_optional_library(zlib zlib.h "read gzipped traces" "zlib1g-dev or zlib-devel" WITH traces/gzip.c)
add_optional_library(SQLite sqlite3.h "read Nsight Systems' traces" "libsqlite3-dev or sqlite-devel"
  WITH traces/nsight.c)

add_executable(joulemark_command main.c)
target_link_libraries(joulemark_command PRIVATE joulemark_commands)
target_link_options(joulemark_command PRIVATE "LINKER:--gc-sections")
set_target_properties(joulemark_command PROPERTIES
  OUTPUT_NAME joulemark RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
