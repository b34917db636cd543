if(NOT KPROF_LOAD)
  message(STATUS "kprof: libkprof_load is left out: KPROF_LOAD is off")
  return()
endif()
find_package(ZLIB QUIET)
find_path(KPROF_YAJL_INCLUDE_DIR yajl/yajl_parse.h)
find_library(KPROF_YAJL_LIBRARY yajl)
if(NOT ZLIB_FOUND OR NOT KPROF_YAJL_INCLUDE_DIR OR NOT KPROF_YAJL_LIBRARY)
  message(STATUS "kprof: libkprof_load is left out: it needs yajl and zlib "
                 "(libyajl-dev and zlib1g-dev)")
  return()
endif()
message(STATUS "kprof: libkprof_load is built")

# Reading and merging, which the command and both libraries share.
add_library(kprof_reader OBJECT
  amounts.c calls.c census.c fields.c file.c input.c lent.c load.c nodes.c parser.c profile.c
  sensors.c stacks.c stand_ins.c threads.c times.c values.c
  ../profile/sum/merger.c ../profile/sum/pids.c ../profile/sum/resident.c ../profile/sum/sum.c)
kprof_compile_as_library(kprof_reader)
target_compile_options(kprof_reader PRIVATE -fno-plt)
target_include_directories(kprof_reader SYSTEM PRIVATE ${KPROF_YAJL_INCLUDE_DIR})
target_link_libraries(kprof_reader PUBLIC ${KPROF_YAJL_LIBRARY} ZLIB::ZLIB)

add_library(kprof_load SHARED $<TARGET_OBJECTS:kprof_reader>)
add_library(kprof::load ALIAS kprof_load)
kprof_link_as_library(kprof_load)
kprof_link_private_model(kprof_load)
target_link_libraries(kprof_load PUBLIC kprof PRIVATE ${KPROF_YAJL_LIBRARY} ZLIB::ZLIB)
set_target_properties(kprof_load PROPERTIES EXPORT_NAME load INSTALL_RPATH $ORIGIN)

# It takes the data model from libkprof.a. Its dependencies go by file name, so that
# find_package(kprof) does not have to look for them.
add_library(kprof_load_static STATIC $<TARGET_OBJECTS:kprof_reader>)
add_library(kprof::load_static ALIAS kprof_load_static)
target_link_libraries(kprof_load_static
  PUBLIC kprof_static PRIVATE ${KPROF_YAJL_LIBRARY} ${ZLIB_LIBRARIES})
set_target_properties(kprof_load_static PROPERTIES
  OUTPUT_NAME kprof_load EXPORT_NAME load_static ARCHIVE_OUTPUT_DIRECTORY ${kprof_BINARY_DIR}/lib)
