include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/joulemark)

add_custom_target(installed DEPENDS joulemark_command)

# A library with its CMake targets and its pkg-config file.
function(install_part target part)
  install(TARGETS ${target} EXPORT joulemark-${part})
  add_dependencies(installed ${target})
  install(EXPORT joulemark-${part} NAMESPACE joulemark:: DESTINATION ${package_directory})
  string(REPLACE "-core" "" package joulemark-${part})
  configure_file(${PROJECT_SOURCE_DIR}/cmake/${package}.pc.in ${package}.pc @ONLY)
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${package}.pc
    DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()

# Relative to the file itself, so that `cmake --install --prefix` and a moved tree both work.
file(RELATIVE_PATH includedir_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
install_part("joulemark;joulemark_static" core)
install(TARGETS joulemark_command)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
write_basic_package_version_file(joulemarkConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/joulemarkConfig.cmake ${PROJECT_BINARY_DIR}/joulemarkConfigVersion.cmake
  DESTINATION ${package_directory})
