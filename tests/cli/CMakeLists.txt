# Records what a script describes, on an injected clock.
add_executable(replay replay.c)
target_link_libraries(replay kprof::kprof Threads::Threads)

# The script is test_NAME.py, unless a second argument names it.
function(add_command_test name)
  list(APPEND ARGN test_${name}.py)
  list(GET ARGN 0 script)
  add_test(NAME cli_${name} COMMAND ${Python3_EXECUTABLE} -B ${CMAKE_CURRENT_SOURCE_DIR}/${script})
  set_tests_properties(cli_${name} PROPERTIES SKIP_RETURN_CODE 77 ENVIRONMENT
    "SCENARIOS=$<TARGET_FILE:kprof_cli>;REPLAY=$<TARGET_FILE:replay>;SANITIZER=${sanitizer};PYTHONPATH=${kprof_SOURCE_DIR}/tests/process:${kprof_SOURCE_DIR}/tests/cli")
endfunction()

# Tests that need a browser or another tool's reader run in one build only.
function(add_consumer_test name)
  if(KPROF_TEST_CONSUMERS)
    add_command_test(${name})
  endif()
endfunction()

foreach(name function_names help limits long_names merge reading report shares views why)
  add_command_test(${name})
endforeach()
set_tests_properties(cli_limits PROPERTIES LABELS "long;extra")

foreach(part diff export fuzz metrics page servers top)
  add_subdirectory(${part})
endforeach()
