file(GLOB command_sources CONFIGURE_DEPENDS *.c)
list(FILTER command_sources EXCLUDE REGEX "/main\\.c$")
add_library(joulemark_commands STATIC ${command_sources})
target_include_directories(joulemark_commands INTERFACE .)
target_link_libraries(joulemark_commands PUBLIC joulemark_internal)

add_executable(joulemark_command main.c)
target_link_libraries(joulemark_command PRIVATE joulemark_commands)
set_target_properties(joulemark_command PROPERTIES
  OUTPUT_NAME joulemark RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
