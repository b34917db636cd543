file(GLOB styles CONFIGURE_DEPENDS styles/*.css)
file(GLOB scripts CONFIGURE_DEPENDS scripts/*.js)
add_custom_command(OUTPUT assets.c
  COMMAND ${CMAKE_COMMAND} "-DSTYLES=${styles}" "-DSCRIPTS=${scripts}"
          -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake page.html main.js ${styles} ${scripts}
  VERBATIM)

add_library(kprof_page OBJECT assets.c call_trees.c calls.c
  callers.c energy.c kernels.c metrics.c page.c ranks.c scopes.c stacks.c table.c threads.c
  timeline.c)
kprof_compile_as_library(kprof_page)
target_sources(kprof_commands PRIVATE $<TARGET_OBJECTS:kprof_page>)
