add_unit_test(steps kprof::kprof steps.c)
add_unit_test(static_functions kprof::kprof static_functions.c net/util.c disk/util.c)

# Where a guard lies depends on the optimiser.
foreach(level 0 2)
  add_unit_test(stacks_O${level} kprof::kprof stacks.c)
  target_compile_options(test_stacks_O${level} PRIVATE -O${level} -U_FORTIFY_SOURCE)
endforeach()

add_unit_test(fibers kprof::kprof fibers.c)
add_unit_test(fiber_stacks kprof::kprof fiber_stacks.c)
set_tests_properties(fiber_stacks PROPERTIES SKIP_RETURN_CODE 77)
add_unit_test(concurrency kprof::kprof concurrency.c)

add_program(crowds crowds.c kprof::kprof)
add_process_test(crowds ../recording/test_crowds.py crowds)
set_tests_properties(crowds PROPERTIES SKIP_RETURN_CODE 77 LABELS long)

add_unit_test(other_stacks kprof::kprof other_stacks.c)
if(sanitizer MATCHES address)
  add_test(NAME other_stacks_with_fake_frames COMMAND test_other_stacks)
  set_tests_properties(other_stacks_with_fake_frames PROPERTIES
    ENVIRONMENT ASAN_OPTIONS=detect_stack_use_after_return=1)
endif()

if(KPROF_TEST_CONSUMERS)
  find_program(VALGRIND valgrind)
endif()
if(KPROF_TEST_CONSUMERS AND VALGRIND AND NOT sanitizer AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  add_executable(under_memcheck under_memcheck.c)
  target_link_libraries(under_memcheck kprof::kprof)
  add_test(NAME under_memcheck COMMAND ${VALGRIND} --error-exitcode=2 $<TARGET_FILE:under_memcheck>)
endif()

add_program(jump_and_exit jump_and_exit.c kprof::kprof)
add_process_test(jump_and_exit ../recording/test_jump_and_exit.py jump_and_exit)

add_program(suspend suspend.c kprof::static)
target_link_options(suspend PRIVATE LINKER:--wrap=clock_gettime,--wrap=pthread_sigmask)
foreach(case counter_runs_on counter_restarts counter_restarts_late counter_stands_still)
  add_test(NAME suspend_${case} COMMAND suspend ${case})
  set_tests_properties(suspend_${case} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT KPROF_OUTPUT=none)
endforeach()

if(NOT KPROF_TEST_TARGET)
  add_unit_test(function_names kprof::kprof function_names.cpp other_file.cpp)
endif()
