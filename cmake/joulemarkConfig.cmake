# joulemark::joulemark and joulemark::joulemark_static; where they were built, joulemark::mpi and
# joulemark::fortran. The last two can be asked for as the components mpi and fortran.
include(${CMAKE_CURRENT_LIST_DIR}/joulemark-core.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/joulemark-fortran.cmake OPTIONAL)

if(EXISTS ${CMAKE_CURRENT_LIST_DIR}/joulemark-mpi.cmake)
  include(${CMAKE_CURRENT_LIST_DIR}/joulemark-mpi.cmake)
  # MPI is found for whichever languages the project has.
  find_package(MPI QUIET)
  foreach(joulemark_language C CXX Fortran)
    if(TARGET MPI::MPI_${joulemark_language})
      set_property(TARGET joulemark::mpi APPEND PROPERTY
        INTERFACE_LINK_LIBRARIES MPI::MPI_${joulemark_language})
    endif()
  endforeach()
endif()

foreach(joulemark_component ${joulemark_FIND_COMPONENTS})
  if(joulemark_FIND_REQUIRED_${joulemark_component} AND NOT TARGET joulemark::${joulemark_component})
    set(joulemark_FOUND FALSE)
    set(joulemark_NOT_FOUND_MESSAGE "joulemark was built without ${joulemark_component}")
  endif()
endforeach()
