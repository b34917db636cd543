if(NOT KPROF_TEST_CONSUMERS)
  return()
endif()

add_command_test(page_chromium test_chromium.py)
set_property(TEST cli_page_chromium APPEND PROPERTY ENVIRONMENT
  SENSOR_PROGRAMS=$<TARGET_FILE:sensor_programs>)
# It is among the longest, and so starts early.
set_tests_properties(cli_page_chromium PROPERTIES COST 60)

add_command_test(page_firefox test_firefox.py)
set_tests_properties(cli_page_firefox PROPERTIES LABELS extra)
