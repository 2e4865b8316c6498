# An archive, so that a program without MPI never links the object that needs it.
add_library(joulemark_fortran STATIC joulemark.f90 joulemark_mpi.f90)
add_library(joulemark::fortran ALIAS joulemark_fortran)
set(modules ${CMAKE_CURRENT_BINARY_DIR}/modules)
set(installed_modules ${CMAKE_INSTALL_LIBDIR}/joulemark/fortran)
target_link_libraries(joulemark_fortran PUBLIC joulemark)
target_include_directories(joulemark_fortran INTERFACE
  $<BUILD_INTERFACE:${modules}> $<INSTALL_INTERFACE:${installed_modules}>)
set_target_properties(joulemark_fortran PROPERTIES OUTPUT_NAME joulemark-fortran EXPORT_NAME fortran
  POSITION_INDEPENDENT_CODE ON Fortran_MODULE_DIRECTORY ${modules})

install_part(joulemark_fortran fortran)
install(FILES ${modules}/joulemark.mod DESTINATION ${installed_modules})
