if(NOT TARGET kprof_mpi)
  add_test(NAME mpi COMMAND sh -c "echo 'skipped: built without MPI'; exit 77")
  set_tests_properties(mpi PROPERTIES SKIP_RETURN_CODE 77 LABELS mpi)
  return()
endif()
find_package(MPI REQUIRED QUIET COMPONENTS C)

foreach(name reduction straggler)
  add_unit_test(mpi_${name} "kprof_reduce;kprof::static" ${name}.c simulation.c)
  target_include_directories(test_mpi_${name} PRIVATE ${kprof_SOURCE_DIR}/src)
endforeach()

add_program(mpi_programs programs.c kprof::mpi MPI::MPI_C double_machine ${CMAKE_DL_LIBS})
target_sources(mpi_programs PRIVATE spy.c)
set_target_properties(mpi_programs PROPERTIES ENABLE_EXPORTS ON)
add_process_test(mpi_jobs ../mpi/test_jobs.py mpi_programs)
add_process_test(mpi_trouble ../mpi/test_trouble.py mpi_programs)
add_process_test(mpi_phases ../mpi/test_phases.py mpi_programs)
set(tests mpi_jobs mpi_trouble mpi_phases)

# It is enough that this links without kprof's libraries.
add_executable(mpi_compiled_out ../packaging/consumer/mpi_app.c)
target_compile_definitions(mpi_compiled_out PRIVATE KPROF_DISABLE)
target_include_directories(mpi_compiled_out PRIVATE ${kprof_SOURCE_DIR}/include)
target_link_libraries(mpi_compiled_out MPI::MPI_C)

if(TARGET halo)
  add_process_test(mpi_example ../mpi/test_example.py halo)
  list(APPEND tests mpi_example)
endif()

# The Fortran compiler would not link the sanitizer's run-time library.
if(TARGET kprof_fortran AND NOT sanitizer)
  enable_language(Fortran)
  find_package(MPI QUIET COMPONENTS Fortran)
  if(MPI_Fortran_HAVE_F08_MODULE)
    add_executable(mpi_fortran calls.f90)
    target_link_libraries(mpi_fortran kprof::fortran kprof::mpi MPI::MPI_Fortran)
    add_process_test(mpi_fortran ../mpi/test_fortran.py mpi_fortran)
    list(APPEND tests mpi_fortran)
  endif()
endif()

set_tests_properties(mpi_reduction mpi_straggler ${tests} PROPERTIES SKIP_RETURN_CODE 77 LABELS mpi)
set_property(TEST ${tests} APPEND PROPERTY ENVIRONMENT MPIEXEC=${MPIEXEC_EXECUTABLE}
  KPROF=$<$<TARGET_EXISTS:kprof_cli>:$<TARGET_FILE:kprof_cli>>
  PYTHONPATH=${kprof_SOURCE_DIR}/tests/process)
