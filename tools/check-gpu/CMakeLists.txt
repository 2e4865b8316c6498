add_library(check_gpu_experiments STATIC EXCLUDE_FROM_ALL filter.c meters.c raw.c recording.c report.c)
target_include_directories(check_gpu_experiments PUBLIC ..)
target_link_libraries(check_gpu_experiments PUBLIC joulemark_commands)

add_library(check_gpu_main STATIC EXCLUDE_FROM_ALL main.c)
target_link_libraries(check_gpu_main PRIVATE check_gpu_experiments)

# nvcc is called directly, since enabling CUDA would slow down every configuration.
find_program(NVCC nvcc PATHS /usr/local/cuda/bin)
if(NOT NVCC)
  add_custom_target(check_gpu COMMAND echo "check-gpu needs nvcc, which was not found" >&2 COMMAND false)
  return()
endif()

set(archives $<TARGET_FILE:check_gpu_main> $<TARGET_FILE:check_gpu_experiments>
  $<TARGET_FILE:joulemark_commands>)
set(library $<TARGET_FILE:joulemark_static> -lm -lpthread -ldl)
set(example ${PROJECT_SOURCE_DIR}/examples/kernels.cu)
add_custom_command(OUTPUT check-gpu
  COMMAND ${NVCC} -O2 ${CMAKE_CURRENT_SOURCE_DIR}/load.cu ${archives} ${library} -o check-gpu
  DEPENDS load.cu load.h check_gpu_main check_gpu_experiments joulemark_commands joulemark_static)
add_custom_command(OUTPUT kernels
  COMMAND ${NVCC} -O2 -I${PROJECT_SOURCE_DIR}/include ${example} ${library} -o kernels
  DEPENDS ${example} joulemark_static)
add_custom_command(OUTPUT tracing
  COMMAND ${NVCC} -O2 -I${PROJECT_SOURCE_DIR}/include ${CMAKE_CURRENT_SOURCE_DIR}/tracing.cu ${library} -o tracing
  DEPENDS tracing.cu joulemark_static)
add_custom_target(check_gpu DEPENDS check-gpu kernels tracing)
add_dependencies(check_gpu joulemark_command)
if(JOULEMARK_PYTHON)
  add_dependencies(check_gpu joulemark_python)
endif()
