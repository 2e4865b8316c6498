# Builds with sanitizers, and for the fuzzers.
#
# Instrumented code takes three times as long to compile with optimisation as without. So only the
# code that runs for every poll, edge or byte is optimised: it has to keep up with real time.
add_compile_options(-fsanitize=${JOULEMARK_SANITIZE} -fno-sanitize-recover=all
                    -fno-omit-frame-pointer -O0)
add_link_options(-fsanitize=${JOULEMARK_SANITIZE})
file(GLOB busy_sources src/attribute/*.c src/clock/*.c src/estimate/*.c src/sampler/*.c
  src/sensor/*.c src/session/*.c src/stats/*.c src/timeline/timeline.c
  src/profile/drain.c src/profile/edges.c src/profile/kernel_*.c src/profile/lane*.c
  src/base/array.c src/base/index.c src/base/text.c src/base/utf8.c)
set_property(SOURCE ${busy_sources} PROPERTY COMPILE_OPTIONS -O2)

# UBSan's checks of each pointer keep these loops from being vectorised. ASan still checks them.
set_property(SOURCE src/estimate/design.c src/estimate/matrix.c src/estimate/solver.c APPEND
  PROPERTY COMPILE_OPTIONS -O3 -fno-sanitize=alignment,null,object-size,pointer-overflow)

if(JOULEMARK_FUZZ)
  # A fuzzer is guided by the parsers, and learns nothing from tracing the busy code.
  add_compile_options(-fsanitize=fuzzer-no-link)
  set_property(SOURCE ${busy_sources} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
endif()

if(JOULEMARK_SANITIZE STREQUAL "thread")
  # It would run twenty times slower, and a race on a fit already shows in the calls of fit.c.
  set(arithmetic ${estimator_sources})
  list(FILTER arithmetic EXCLUDE REGEX "/fit\\.c$")
  set_property(SOURCE ${arithmetic} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=thread)
endif()
