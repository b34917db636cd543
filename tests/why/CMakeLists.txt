add_unit_test(findings kprof::static findings.c simulation.c)
add_unit_test(calls kprof::static calls.c simulation.c
  ${kprof_SOURCE_DIR}/src/profile/sum/resident.c
  ${kprof_SOURCE_DIR}/src/profile/sum/sum.c ${kprof_SOURCE_DIR}/src/profile/sum/wire.c)
foreach(name findings calls)
  target_include_directories(test_${name} PRIVATE ${kprof_SOURCE_DIR}/src)
endforeach()

add_unit_test(recording kprof::static recording.c)
target_include_directories(test_recording PRIVATE ${kprof_SOURCE_DIR}/src)
add_program(waiting waiting.c kprof::kprof)
add_process_test(waiting ../why/test_waiting.py waiting)
set_tests_properties(waiting PROPERTIES SKIP_RETURN_CODE 77)

# Under a sanitizer or an emulator, the example's faults are out of proportion.
if(TARGET server AND NOT sanitizer AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  add_test(NAME example_server COMMAND server)
  set_tests_properties(example_server PROPERTIES LABELS long RUN_SERIAL ON PASS_REGULAR_EXPRESSION
    "\nstore waits for [^\n]*\nrequest's [^\n]*slowest call[^\n]* in store.flush\nfind_session slowed ")
endif()
