function(kprof_compile_as_library target)
  set_target_properties(${target} PROPERTIES
    C_STANDARD 11 C_EXTENSIONS OFF C_VISIBILITY_PRESET hidden POSITION_INDEPENDENT_CODE ON)
  # Link-time optimisation would inline entry points into the program. They would then take the
  # wrong stack pointer for their caller's, and could keep a thread's address while a fiber moves.
  set_target_properties(${target} PROPERTIES INTERPROCEDURAL_OPTIMIZATION OFF)
  target_compile_options(${target} PRIVATE -fno-lto)
  target_include_directories(${target} PRIVATE
    ${kprof_SOURCE_DIR}/src ${kprof_SOURCE_DIR}/include)
  target_compile_definitions(${target} PRIVATE _GNU_SOURCE)
  # A parent project may switch its own scopes off with a directory-wide KPROF_DISABLE.
  target_compile_options(${target} PRIVATE
    -UKPROF_DISABLE -fno-fast-math -fno-math-errno
    -Wall -Wextra -Wconversion -Wshadow -Wmissing-prototypes $<$<BOOL:${KPROF_WERROR}>:-Werror>)
endfunction()

# nodelete: unloading a plug-in must not take the profile, or thread exit handlers, with it.
function(kprof_link_as_library target)
  set_target_properties(${target} PROPERTIES
    VERSION ${kprof_VERSION} SOVERSION 2 LINK_DEPENDS ${kprof_SOURCE_DIR}/src/exports.map
    LIBRARY_OUTPUT_DIRECTORY ${kprof_BINARY_DIR}/lib)
  target_link_options(${target} PRIVATE
    LINKER:-z,nodelete LINKER:-z,now LINKER:--gc-sections
    LINKER:--version-script=${kprof_SOURCE_DIR}/src/exports.map)
endfunction()

include(CheckCCompilerFlag)
check_c_compiler_flag(-Oz KPROF_HAS_OZ)
check_c_compiler_flag(-malign-data=abi KPROF_HAS_DATA_ALIGNMENT)
check_c_compiler_flag(-mtls-dialect=gnu2 KPROF_HAS_TLS_DESCRIPTORS)

# Optimised even in a debug build: its cost is in every figure it reports, and without
# optimisation sqrt would need libm. What a scope runs is made fast, and the rest small.
# gcc has passes that add code even when it optimises for size.
if(CMAKE_C_COMPILER_ID STREQUAL GNU)
  set(growing_passes -ftree-dominator-opts -fthread-jumps -ftree-sink -ftree-loop-im
    -fmove-loop-invariants -fguess-branch-probability -ftree-forwprop -fcaller-saves
    -ftree-loop-optimize -fshrink-wrap -fcode-hoisting -ftree-pre -foptimize-sibling-calls
    -fforward-propagate -ftree-phiprop -fjump-tables)
  list(TRANSFORM growing_passes REPLACE "^-f" "-fno-" OUTPUT_VARIABLE no_growing_passes)
  set(compact -falign-functions=1 -falign-jumps=1 -falign-loops=1 -fno-partial-inlining
    -fno-inline-functions -freorder-blocks-algorithm=simple -fno-reorder-blocks-and-partition)
endif()
set(core_options $<IF:$<BOOL:${KPROF_HAS_OZ}>,-Oz,-Os> -ffunction-sections -fdata-sections
  ${no_growing_passes} $<$<BOOL:${KPROF_HAS_DATA_ALIGNMENT}>:-malign-data=abi>
  $<$<BOOL:${KPROF_HAS_TLS_DESCRIPTORS}>:-mtls-dialect=gnu2>)
function(kprof_compile_as_core target)
  kprof_compile_as_library(${target})
  target_compile_options(${target} PRIVATE ${core_options})
  target_compile_definitions(${target} PRIVATE $<$<BOOL:${KPROF_DYNAMIC_TLS}>:KPI_DYNAMIC_TLS>)
endfunction()
set_source_files_properties(record/scope.c record/pair.c record/cost.c
  PROPERTIES COMPILE_OPTIONS "-O2;-fno-plt;${growing_passes}")
set_source_files_properties(record/fiber.c record/stack.c record/cell.c async/device_scope.c
  async/pending.c PROPERTIES COMPILE_OPTIONS "-O2;-fno-plt;${growing_passes};${compact}")
set_source_files_properties(record/leaf.c record/look.c record/breakdown.c
  record/services.c async/ledger.c async/backend.c
  PROPERTIES COMPILE_OPTIONS "-Os;-fno-plt;${growing_passes}")

# The data model and its views, which the command shares, and the rest of the core.
# single/generate.py reads these two lists, and the one above for -O2.
file(GLOB model_sources CONFIGURE_DEPENDS system/*.c base/*.c profile/*.c output/*.c)
file(GLOB live_sources CONFIGURE_DEPENDS record/*.c async/*.c runtime/*.c sensors/*.c)
add_library(kprof_model OBJECT ${model_sources})
add_library(kprof_objects OBJECT ${live_sources})
kprof_compile_as_core(kprof_model)
kprof_compile_as_core(kprof_objects)

# Without -fexceptions, a C++ exception would pass through C scopes and not close them. With it,
# musl-gcc cannot link, because its unwinder was built for glibc.
include(CheckCSourceCompiles)
set(CMAKE_REQUIRED_FLAGS -fexceptions)
check_c_source_compiles("
  static void (*volatile call)(void *);
  static void leave(void *guard) { call(guard); }
  int main(void) { char guard __attribute__((cleanup(leave))); call(&guard); }" KPROF_CAN_UNWIND)
unset(CMAKE_REQUIRED_FLAGS)

# Link-time optimisation makes the shared library a tenth smaller, and cannot reach its callers.
set(whole_library -flto $<$<C_COMPILER_ID:GNU>:-flto-partition=one>)
set(CMAKE_REQUIRED_FLAGS -flto)
check_c_source_compiles("int main(void) { return 0; }" KPROF_LTO)
unset(CMAKE_REQUIRED_FLAGS)
if(KPROF_LTO)
  add_library(kprof SHARED ${model_sources} ${live_sources})
  kprof_compile_as_core(kprof)
  target_compile_definitions(kprof PRIVATE KPI_WITHOUT_HELP)
  target_compile_options(kprof PRIVATE ${whole_library})
  target_link_options(kprof PRIVATE ${whole_library} ${core_options})
else()
  add_library(kprof SHARED $<TARGET_OBJECTS:kprof_model> $<TARGET_OBJECTS:kprof_objects>)
endif()
kprof_link_as_library(kprof)
add_library(kprof_static STATIC $<TARGET_OBJECTS:kprof_model> $<TARGET_OBJECTS:kprof_objects>)
set_target_properties(kprof_static PROPERTIES
  OUTPUT_NAME kprof EXPORT_NAME static ARCHIVE_OUTPUT_DIRECTORY ${kprof_BINARY_DIR}/lib)
foreach(library kprof kprof_static)
  target_include_directories(${library} INTERFACE
    $<BUILD_INTERFACE:${kprof_SOURCE_DIR}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_compile_options(${library} INTERFACE
    $<$<AND:$<COMPILE_LANGUAGE:C>,$<BOOL:${KPROF_CAN_UNWIND}>>:-fexceptions>)
  target_link_libraries(${library} PRIVATE Threads::Threads)
endforeach()
add_library(kprof::kprof ALIAS kprof)
add_library(kprof::static ALIAS kprof_static)

# A private copy of the data model, for the shared libraries that build profiles, so that the core
# exports little. What has state stays out: there must be only the core's.
add_library(kprof_private_model STATIC EXCLUDE_FROM_ALL
  "$<FILTER:$<TARGET_OBJECTS:kprof_model>,EXCLUDE,/(clock|diagnostics|options|process)[.]c>")
set_target_properties(kprof_private_model PROPERTIES LINKER_LANGUAGE C)
function(kprof_link_private_model target)
  target_link_libraries(${target} PRIVATE kprof_private_model Threads::Threads)
  target_link_options(${target} PRIVATE
    LINKER:--exclude-libs,$<TARGET_FILE_NAME:kprof_private_model>)
endfunction()

foreach(backend cuda cupti nvtx opencl)
  add_subdirectory(backends/${backend})
endforeach()
add_subdirectory(single)
add_subdirectory(mpi)
add_subdirectory(python)
add_subdirectory(endings)
add_subdirectory(preload)
add_subdirectory(reader)
add_subdirectory(cli)
