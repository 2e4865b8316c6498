# The adapters that `joulemark profile` injects. They lie beside the shared library, wherever that is.
add_library(adapter_common STATIC common/adapter.c)
foreach(file adapters guard notes)
  target_sources(adapter_common PRIVATE ../src/base/${file}.c)
endforeach()
target_compile_definitions(adapter_common PRIVATE JOULEMARK_LIBDIR_FROM_BINDIR=".")
target_include_directories(adapter_common PUBLIC . ../include ../src)
target_link_libraries(adapter_common PUBLIC ${system_libraries})
set_target_properties(adapter_common PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)

# Builds the folder's sources, and any that are named, into libjoulemark_NAME.so.
function(add_adapter name)
  set(target joulemark_${name})
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.c)
  add_library(${target} MODULE ${sources} ${ARGN})
  target_link_libraries(${target} PRIVATE adapter_common)
  # nodelete: the program keeps pointers to its functions.
  target_link_options(${target} PRIVATE "LINKER:-z,nodelete" "LINKER:--as-needed")
  if(NOT JOULEMARK_SANITIZE)
    target_link_options(${target} PRIVATE "LINKER:--no-undefined")
  endif()
  set_target_properties(${target} PROPERTIES C_VISIBILITY_PRESET hidden
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
  add_dependencies(${target} joulemark)
  add_dependencies(joulemark_command ${target})
  install(TARGETS ${target} DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(TARGETS ${target} DESTINATION joulemark COMPONENT wheel EXCLUDE_FROM_ALL)
endfunction()


add_library(adapter_names STATIC common/slots.c)
foreach(file array error name_table number text utf8)
  target_sources(adapter_names PRIVATE ../src/base/${file}.c)
endforeach()
target_link_libraries(adapter_names PUBLIC adapter_common)
set_target_properties(adapter_names PROPERTIES
  POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
foreach(name itt kokkos nvtx pmpi)
  add_adapter(${name})
  target_link_libraries(joulemark_${name} PRIVATE adapter_names)
  # Programs find the entry points by name, so no header declares them.
  target_compile_options(joulemark_${name} PRIVATE -Wno-missing-prototypes)
endforeach()
add_adapter(cupti ../src/base/index.c ../src/base/thread.c)
target_link_libraries(joulemark_cupti PRIVATE adapter_names)
