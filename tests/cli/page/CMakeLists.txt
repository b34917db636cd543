if(NOT KPROF_TEST_CONSUMERS)
  return()
endif()

file(GLOB subjects CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
list(TRANSFORM subjects REPLACE "^test_(.*)\\.py$" "\\1")
foreach(subject ${subjects})
  add_command_test(page_${subject} test_${subject}.py)
  set_property(TEST cli_page_${subject} APPEND PROPERTY ENVIRONMENT
    SENSOR_PROGRAMS=$<TARGET_FILE:sensor_programs>)
endforeach()
set_tests_properties(cli_page_firefox PROPERTIES LABELS extra)
