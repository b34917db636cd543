file(GLOB parts CONFIGURE_DEPENDS styles/*.css scripts/*.js diff/*.css diff/*.html diff/*.js)
add_custom_command(OUTPUT assets.c
  COMMAND ${CMAKE_COMMAND} -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake page.html main.js ${parts}
  VERBATIM)

add_library(kprof_page OBJECT assets.c calls.c
  callers.c energy.c kernels.c metrics.c page.c ranks.c scopes.c stacks.c table.c threads.c
  timeline.c track_gaps.c)
kprof_compile_as_library(kprof_page)
target_sources(kprof_commands PRIVATE $<TARGET_OBJECTS:kprof_page>)
target_sources(kprof_page PRIVATE diff/data.c)
