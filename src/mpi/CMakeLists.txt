if(NOT KPROF_MPI)
  message(STATUS "kprof: libkprof_mpi and the Fortran module are left out: KPROF_MPI is off")
  return()
endif()
find_package(MPI 3 QUIET COMPONENTS C)
if(MPI_C_FOUND)
  message(STATUS "kprof: libkprof_mpi is built")

  # The merge of the ranks, which the core need not hold.
  add_library(kprof_reduce STATIC reduce.c
    ../profile/sum/resident.c ../profile/sum/sum.c ../profile/sum/wire.c)
  target_link_libraries(kprof_reduce PRIVATE kprof_private_model)
  kprof_compile_as_library(kprof_reduce)
  target_compile_options(kprof_reduce PRIVATE -O2)

  add_library(kprof_mpi SHARED
    barrier.c command.c exchange.c mpi.c payload.c persistent.c report.c roll_call.c world.c)
  add_library(kprof::mpi ALIAS kprof_mpi)
  kprof_compile_as_library(kprof_mpi)
  kprof_link_as_library(kprof_mpi)
  set_source_files_properties(payload.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-plt")
  # The program links MPI itself, so find_package(kprof) does not have to look for it.
  target_link_libraries(kprof_mpi PUBLIC kprof PRIVATE kprof_reduce MPI::MPI_C Threads::Threads)
  kprof_link_private_model(kprof_mpi)
  target_include_directories(kprof_mpi SYSTEM INTERFACE ${MPI_C_INCLUDE_DIRS})
  set_target_properties(kprof_mpi PROPERTIES
    EXPORT_NAME mpi INSTALL_RPATH $ORIGIN INSTALL_RPATH_USE_LINK_PATH ON
    KPROF_INCLUDE_DIRS "${MPI_C_INCLUDE_DIRS}")
  add_subdirectory(wrappers)
else()
  message(STATUS "kprof: libkprof_mpi is left out: no MPI 3 was found (set MPI_C_COMPILER)")
endif()
add_subdirectory(fortran)
