add_library(joulemark_mpi SHARED mpi.c ${PROJECT_SOURCE_DIR}/src/base/guard.c)
add_library(joulemark::mpi ALIAS joulemark_mpi)
target_include_directories(joulemark_mpi PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(joulemark_mpi PUBLIC joulemark $<BUILD_INTERFACE:MPI::MPI_C>)
target_link_libraries(joulemark_mpi PRIVATE m -pthread)
set_target_properties(joulemark_mpi PROPERTIES OUTPUT_NAME joulemark-mpi EXPORT_NAME mpi
  VERSION ${PROJECT_VERSION} SOVERSION 0 C_VISIBILITY_PRESET hidden INSTALL_RPATH $ORIGIN
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_link_options(joulemark_mpi PRIVATE
  "LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/joulemark-mpi.map" "LINKER:-z,nodelete")
install_part(joulemark_mpi mpi)
