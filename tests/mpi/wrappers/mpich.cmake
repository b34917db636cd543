# A second kprof, for Debian's MPICH. Only the libraries that depend on the MPI are built again,
# and the rest is copied.
find_path(MPICH_INCLUDE_DIR mpi.h PATHS /usr/include/${CMAKE_LIBRARY_ARCHITECTURE}/mpich
          NO_DEFAULT_PATH)
find_library(MPICH_LIBRARY mpich)
find_library(MPICH_FORTRAN_LIBRARY mpichfort)
find_program(MPICH_MPIEXEC mpiexec.mpich)
if(NOT MPICH_INCLUDE_DIR OR NOT MPICH_LIBRARY OR NOT MPICH_FORTRAN_LIBRARY OR NOT MPICH_MPIEXEC
   OR MPI_C_LIBRARIES MATCHES mpich)
  add_skipped_test(mpi_wrappers_on_mpich "it needs Debian's mpich and libmpich-dev beside another MPI")
  return()
endif()

add_library(mpich INTERFACE)
target_include_directories(mpich SYSTEM INTERFACE ${MPICH_INCLUDE_DIR})
target_link_libraries(mpich INTERFACE ${MPICH_LIBRARY})
add_library(mpich_fortran INTERFACE)
target_include_directories(mpich_fortran INTERFACE ${MPICH_INCLUDE_DIR})
target_link_libraries(mpich_fortran INTERFACE ${MPICH_FORTRAN_LIBRARY} ${MPICH_LIBRARY})

function(sources_of target result)
  get_target_property(folder ${target} SOURCE_DIR)
  get_target_property(sources ${target} SOURCES)
  list(FILTER sources INCLUDE REGEX [[\.c$]])
  list(TRANSFORM sources PREPEND ${folder}/)
  set(${result} ${sources} PARENT_SCOPE)
endfunction()

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/mpich)
function(build_again original folder)
  sources_of(${original} sources)
  add_library(mpich_${original} SHARED ${sources})
  kprof_compile_as_library(mpich_${original})
  target_link_libraries(mpich_${original} PRIVATE ${ARGN} Threads::Threads ${CMAKE_DL_LIBS})
  target_include_directories(mpich_${original} SYSTEM PRIVATE ${MPICH_INCLUDE_DIR})
  set_target_properties(mpich_${original} PROPERTIES
    OUTPUT_NAME ${original} LIBRARY_OUTPUT_DIRECTORY ${prefix}/${folder})
endfunction()

sources_of(kprof_wrappers sources)
add_library(mpich_wrappers OBJECT ${sources})
kprof_compile_as_library(mpich_wrappers)
target_include_directories(mpich_wrappers SYSTEM PRIVATE ${MPICH_INCLUDE_DIR})
target_compile_definitions(mpich_wrappers PRIVATE KPI_MPI_SONAME="libkprof_mpi.so")
target_compile_options(mpich_wrappers PRIVATE -fexceptions)
build_again(kprof_mpi lib kprof kprof_reduce mpich)
kprof_link_private_model(mpich_kprof_mpi)
build_again(kprof_pmpi lib mpich_wrappers)
target_link_libraries(mpich_kprof_pmpi PUBLIC kprof)
# With a namesake in the core's folder, no order of the two folders would suit a program.
set_target_properties(mpich_kprof_pmpi PROPERTIES OUTPUT_NAME kprof_pmpi_mpich)
build_again(kprof_run_mpi lib/kprof mpich_wrappers kprof_preload_base kprof_run_common)

get_target_property(modes kprof_preloaded MANUALLY_ADDED_DEPENDENCIES)
list(REMOVE_ITEM modes kprof_run_mpi)
list(TRANSFORM modes REPLACE .+ [[$<TARGET_FILE:\0>]] OUTPUT_VARIABLE preloaded)
list(APPEND preloaded $<TARGET_FILE:kprof_run_endings>)
add_custom_target(mpich_kprof ALL
  COMMAND ${CMAKE_COMMAND} -E make_directory ${prefix}/bin
  COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_FILE:kprof_cli> ${prefix}/bin
  COMMAND ${CMAKE_COMMAND} -E copy_if_different $<TARGET_SONAME_FILE:kprof> ${prefix}/lib
  COMMAND ${CMAKE_COMMAND} -E copy_if_different ${preloaded} ${prefix}/lib/kprof)
add_dependencies(mpich_kprof kprof_cli kprof_preloaded mpich_kprof_mpi mpich_kprof_run_mpi)

add_programs_for(mpich mpich mpich_fortran mpich_kprof_pmpi)
add_wrappers_test(mpi_wrappers_on_mpich mpich MPIEXEC=${MPICH_MPIEXEC} KPROF=${prefix}/bin/kprof
  LIBRARIES=${prefix}/lib LD_LIBRARY_PATH=${prefix}/lib
  OTHER_MPIEXEC=${MPIEXEC_EXECUTABLE} OTHER_PROGRAM=$<TARGET_FILE:own_plain>)
set_property(TEST mpi_wrappers_on_mpich APPEND PROPERTY LABELS extra)
set_property(TEST mpi_wrappers APPEND PROPERTY ENVIRONMENT
  OTHER_MPIEXEC=${MPICH_MPIEXEC} OTHER_PROGRAM=$<TARGET_FILE:mpich_plain>)
