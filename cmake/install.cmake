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
# The loader does not search most prefixes. nvcc knows -Xlinker, but not -Wl.
option(JOULEMARK_RPATH "Let pkg-config's flags tell a program where the shared library is" ON)
if(JOULEMARK_RPATH)
  set(rpath " -Xlinker -rpath=\${libdir}")
endif()
install_part("joulemark;joulemark_static" core)
install(TARGETS joulemark_command)
install(DIRECTORY include/ TYPE INCLUDE)
# A .mod file suits one compiler. Users of another compile these.
install(FILES bindings/fortran/joulemark.f90 bindings/fortran/joulemark_mpi.f90
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/joulemark/fortran)
install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs examples TYPE DOC PATTERN CMakeLists.txt EXCLUDE)
install(FILES packaging/joulemark.bash RENAME joulemark
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
# It is made from the command's own help.
if(NOT CMAKE_CROSSCOMPILING AND NOT JOULEMARK_SANITIZE)
  add_custom_command(OUTPUT joulemark.1 DEPENDS joulemark_command packaging/man-page.sh
    COMMAND sh ${PROJECT_SOURCE_DIR}/packaging/man-page.sh $<TARGET_FILE:joulemark_command> joulemark.1)
  add_custom_target(man_page ALL DEPENDS joulemark.1)
  add_dependencies(installed man_page)
  install(FILES ${PROJECT_BINARY_DIR}/joulemark.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
write_basic_package_version_file(joulemarkConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/joulemarkConfig.cmake ${PROJECT_BINARY_DIR}/joulemarkConfigVersion.cmake
  DESTINATION ${package_directory})
