file(GLOB command_sources CONFIGURE_DEPENDS *.c)
add_executable(joulemark_command ${command_sources})
target_link_libraries(joulemark_command PRIVATE joulemark_internal)
set_target_properties(joulemark_command PROPERTIES
  OUTPUT_NAME joulemark RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
