if(SKBUILD)
  find_package(Python REQUIRED COMPONENTS Interpreter Development.Module)
elseif(NOT JOULEMARK_SANITIZE AND CMAKE_VERSION VERSION_GREATER_EQUAL 3.18)
  find_package(Python 3.9 QUIET COMPONENTS Interpreter Development.Module)
endif()
if(NOT Python_FOUND)
  return()
endif()
set(JOULEMARK_PYTHON ${Python_EXECUTABLE} PARENT_SCOPE)

Python_add_library(joulemark_python MODULE WITH_SOABI native.c calls.c regions.c sites.c)
target_include_directories(joulemark_python PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(joulemark_python PRIVATE joulemark -pthread)
set(package ${PROJECT_BINARY_DIR}/python/joulemark)
set_target_properties(joulemark_python PROPERTIES OUTPUT_NAME _native INSTALL_RPATH $ORIGIN
  C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY ${package})

if(SKBUILD)
  # Under its soname, so that C code in the same process shares it. A wheel cannot hold links.
  install(FILES $<TARGET_FILE:joulemark> DESTINATION joulemark RENAME libjoulemark.so.0)
  install(TARGETS joulemark_python DESTINATION joulemark)
  install(TARGETS joulemark_command DESTINATION ${SKBUILD_SCRIPTS_DIR})
else()
  # The tests and benchmarks import the package from the build tree.
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/joulemark joulemark/*.py)
  foreach(module ${modules})
    configure_file(joulemark/${module} ${package}/${module} COPYONLY)
  endforeach()
endif()
