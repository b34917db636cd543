target_sources(kprof_commands PRIVATE
  in_place.c libraries.c lookout.c outputs.c program.c run.c)
file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
target_compile_definitions(kprof_commands PRIVATE CLI_INSTALLED_LIBRARIES="${bin_to_lib}/kprof")

find_path(KPROF_LIBDW_INCLUDE_DIR elfutils/libdwfl.h)
find_library(KPROF_LIBDW_LIBRARY dw)
find_library(KPROF_LIBELF_LIBRARY elf)
find_library(KPROF_LIBIBERTY_LIBRARY iberty)
find_library(KPROF_LIBZSTD_LIBRARY zstd)
if(NOT KPROF_LIBDW_INCLUDE_DIR OR NOT KPROF_LIBDW_LIBRARY OR NOT KPROF_LIBELF_LIBRARY
   OR NOT KPROF_LIBIBERTY_LIBRARY OR NOT KPROF_LIBZSTD_LIBRARY)
  message(STATUS "kprof: the modes of kprof run are left out: "
                 "they need libdw-dev, libiberty-dev and libzstd-dev")
  target_sources(kprof_commands PRIVATE without_libdw.c)
  return()
endif()

add_library(kprof_modes OBJECT
  allocations.c excerpts.c files.c filter.c folder.c gather.c inherited.c lacks.c launch.c
  names.c obstacles.c owners.c queue.c reports.c roster.c tally.c watch.c
  witness.c)
target_sources(kprof_modes PRIVATE job.c ../../profile/sum/wire.c)
target_sources(kprof_modes PRIVATE sample_checks.c waits/prologue.c waits/remote.c waits/rules.c
  waits/scopes.c waits/seen.c waits/thread.c waits/walk.c waits/watcher.c)
target_sources(kprof_modes PRIVATE
  symbols/namesakes.c symbols/objects.c symbols/ranges.c symbols/spelling.c symbols/symbols.c
  symbols/units.c)
kprof_compile_as_library(kprof_modes)
target_include_directories(kprof_modes SYSTEM PRIVATE ${KPROF_LIBDW_INCLUDE_DIR})
target_sources(kprof_commands PRIVATE $<TARGET_OBJECTS:kprof_modes>)
target_link_libraries(kprof_commands
  PRIVATE ${KPROF_LIBDW_LIBRARY} ${KPROF_LIBELF_LIBRARY} ${KPROF_LIBIBERTY_LIBRARY}
          ${KPROF_LIBZSTD_LIBRARY} ${CMAKE_DL_LIBS})
