# The libraries that `kprof run` preloads. Each mode has its own, so that only its hooks are there.
if(NOT KPROF_CLI OR KPROF_TEST_TARGET OR NOT CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|aarch64)$")
  return()
endif()
# A sanitizer's runtime would have to be loaded before them.
if(CMAKE_C_FLAGS MATCHES -fsanitize=)
  message(STATUS "kprof: the libraries that kprof run preloads are left out under a sanitizer")
  return()
endif()

# The linker takes from this only the few helpers that a library uses.
add_library(kprof_preload_base STATIC $<TARGET_OBJECTS:kprof_model>)

function(add_preloaded name)
  set(target kprof_run_${name})
  add_library(${target} SHARED ${ARGN})
  kprof_compile_as_library(${target})
  target_compile_options(${target} PRIVATE -O2)
  target_link_libraries(${target} PRIVATE
    kprof_preload_base kprof_run_endings Threads::Threads ${CMAKE_DL_LIBS} rt)
  target_link_options(${target} PRIVATE LINKER:-z,nodelete LINKER:-z,now LINKER:--exclude-libs,ALL)
  set_target_properties(${target} PROPERTIES
    LIBRARY_OUTPUT_DIRECTORY ${kprof_BINARY_DIR}/lib/kprof INSTALL_RPATH "$ORIGIN:$ORIGIN/..")
  if(name STREQUAL common)
    target_link_libraries(${target} PRIVATE kprof)
  else()
    target_link_libraries(${target} PRIVATE kprof_run_common)
  endif()
  add_dependencies(kprof_preloaded ${target})
  if(KPROF_INSTALL)
    install(TARGETS ${target} LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/kprof)
  endif()
endfunction()

add_custom_target(kprof_preloaded)
add_preloaded(common mappings.c process.c tally.c unwind.c)
# In vector registers, the stack pointer would take longer from one frame to the next.
set_source_files_properties(unwind.c PROPERTIES COMPILE_OPTIONS -fno-tree-slp-vectorize)

find_path(KPROF_LIBUNWIND_INCLUDE_DIR libunwind-common.h)
find_library(KPROF_LIBUNWIND_LIBRARY unwind-${CMAKE_SYSTEM_PROCESSOR})
if(KPROF_LIBUNWIND_INCLUDE_DIR AND KPROF_LIBUNWIND_LIBRARY)
  # It is opened at run time, by the name that the linker would have recorded.
  get_filename_component(libunwind ${KPROF_LIBUNWIND_LIBRARY} REALPATH)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" libunwind ${libunwind})
  target_sources(kprof_run_common PRIVATE steps.c)
  target_compile_definitions(kprof_run_common PRIVATE KPI_LIBUNWIND="${libunwind}")
  target_include_directories(kprof_run_common SYSTEM PRIVATE ${KPROF_LIBUNWIND_INCLUDE_DIR})
else()
  message(STATUS "kprof: the stacks of kprof run have one frame: whole ones need libunwind-dev")
  target_sources(kprof_run_common PRIVATE without_libunwind.c)
endif()

add_preloaded(functions functions.c function_table.c)
add_preloaded(heap
  heap/accounts.c heap/blocks.c heap/entries.c heap/hooks.c heap/rebind.c heap/small_blocks.c)
# Or the compiler may turn the hooks' code into calls of the hooks.
target_compile_options(kprof_run_heap PRIVATE -fno-builtin-malloc -fno-builtin-calloc)
add_preloaded(lines cpu_event.c lines.c sample_clock.c sample_signal.c threads.c)
add_preloaded(waits sleeps.c threads.c waits.c)

if(TARGET kprof_wrappers)
  add_preloaded(mpi mpi.c $<TARGET_OBJECTS:kprof_wrappers>)
  add_dependencies(kprof_run_mpi kprof_mpi)
endif()
add_preloaded(openmp openmp/gomp.c openmp/ompt.c openmp/regions.c openmp/runtimes.c openmp/team.c)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  # Or a prefetch for writing would be one for reading.
  target_compile_options(kprof_run_openmp PRIVATE -mprfchw)
endif()

find_path(KPROF_NVTX_INCLUDE_DIR nvtx3/nvToolsExt.h
  HINTS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH PATHS /usr/local/cuda
  PATH_SUFFIXES include)
if(KPROF_NVTX_INCLUDE_DIR)
  add_preloaded(nvtx nvtx.c ranges.c)
  target_include_directories(kprof_run_nvtx SYSTEM PRIVATE ${KPROF_NVTX_INCLUDE_DIR})
else()
  message(STATUS "kprof: kprof run --nvtx is left out: it needs the NVTX 3 headers")
endif()
