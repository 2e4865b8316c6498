include(CMakePackageConfigHelpers)
set(package_directory ${CMAKE_INSTALL_LIBDIR}/cmake/joulemark)

install(TARGETS joulemark joulemark_static EXPORT joulemark)
install(TARGETS joulemark_command)
install(DIRECTORY include/ TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT joulemark NAMESPACE joulemark:: FILE joulemarkConfig.cmake
  DESTINATION ${package_directory})
write_basic_package_version_file(joulemarkConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/joulemarkConfigVersion.cmake DESTINATION ${package_directory})

# Relative to the file itself, so that `cmake --install --prefix` and a moved tree both work.
file(RELATIVE_PATH includedir_from_libdir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/joulemark.pc.in joulemark.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/joulemark.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
