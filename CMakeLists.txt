cmake_minimum_required(VERSION 3.20)
project(gpuir VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "A compiler from MLIR and StableHLO to kernels for AMD and NVIDIA GPUs")

option(GPUIR_WERROR "Treat warnings as errors" OFF)
option(GPUIR_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(GPUIR_FUZZ "Also build the libFuzzer target, gpu-fuzz. Needs Clang" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_FLAGS_RELEASE -O2)
# The libraries also go into shared objects. With hidden symbols, that costs nothing.
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
add_compile_definitions(_GNU_SOURCE GPUIR_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
                    -Wno-missing-field-initializers -Wno-unused-parameter -ffp-contract=off)
if(GPUIR_WERROR)
  add_compile_options(-Werror)
endif()
if(GPUIR_SANITIZE)
  add_compile_options(-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

include(cmake/dependencies.cmake)
include(cmake/embed.cmake)
if(GPUIR_FUZZ)
  add_compile_options(-fsanitize=fuzzer-no-link -DGPUIR_FUZZ)
endif()

add_custom_command(
  OUTPUT lexer.c
  COMMAND ${RE2C} --no-generation-date --no-debug-info -o lexer.c ${PROJECT_SOURCE_DIR}/lib/syntax/lexer.re
  DEPENDS lib/syntax/lexer.re)

# Everything that gpu-opt needs. It links nothing but libc, and so starts in a millisecond.
file(GLOB compiler_sources CONFIGURE_DEPENDS
     lib/support/*.c lib/ir/*.c lib/syntax/*.c lib/dialects/*.c passes/*.c passes/*/*.c
     lowering/*.c)
add_library(compiler STATIC ${compiler_sources} lexer.c)
target_include_directories(compiler PUBLIC include)
target_link_libraries(compiler PUBLIC m)
file(GLOB_RECURSE kernels CONFIGURE_DEPENDS lowering/kernels/*.hip)
embed_files(compiler kernel_files ${kernels})

file(GLOB tool_sources CONFIGURE_DEPENDS tools/common/*.c)
add_library(tool STATIC ${tool_sources})
target_include_directories(tool PUBLIC tools)
target_link_libraries(tool PUBLIC compiler)

file(GLOB opt_sources CONFIGURE_DEPENDS tools/gpu-opt/*.c)
add_executable(gpu-opt ${opt_sources})
target_link_libraries(gpu-opt PRIVATE tool)

file(GLOB runtime_sources CONFIGURE_DEPENDS lib/runtime/*.c)
add_library(runtime STATIC ${runtime_sources})
embed_files(runtime cpu_files lib/runtime/cpu_shim.hip)
target_link_libraries(runtime PUBLIC compiler ${JANSSON} ${MINIZIP} ${ZLIB} ${XXHASH} Threads::Threads
                      ${CMAKE_DL_LIBS})

# The runtime carries this program inside itself, so that nothing needs a file beside it.
add_executable(gpuir-compile tools/gpuir-compile/main.c lib/runtime/library.c lib/runtime/vendors.c
                             lib/support/arena.c lib/support/text.c)
target_include_directories(gpuir-compile PRIVATE include lib/runtime)
target_compile_options(gpuir-compile PRIVATE -fno-sanitize=all)
target_link_libraries(gpuir-compile PRIVATE ${CMAKE_DL_LIBS} -fno-sanitize=all -s)
set_target_properties(gpuir-compile PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
embed_files(runtime helper_files ${PROJECT_BINARY_DIR}/gpuir-compile)
add_dependencies(runtime gpuir-compile)

file(GLOB api_sources CONFIGURE_DEPENDS lib/api/*.c)
add_library(api OBJECT ${api_sources})
target_link_libraries(api PUBLIC runtime)

# It exports gpuir.h and nothing else.
add_library(gpuir SHARED)
target_link_libraries(gpuir PRIVATE api -Wl,--exclude-libs,ALL)
set_target_properties(gpuir PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0
                                       LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# The package is complete in build/python, which can go on PYTHONPATH.
if(Python_FOUND)
  file(GLOB native_sources CONFIGURE_DEPENDS python/native/*.c)
  add_library(python-native MODULE ${native_sources})
  target_compile_definitions(python-native PRIVATE Py_LIMITED_API=0x030B0000)
  target_link_libraries(python-native PRIVATE api Python::Module -Wl,--exclude-libs,ALL -Wl,-Bsymbolic)
  set_target_properties(python-native PROPERTIES PREFIX "" OUTPUT_NAME _native SUFFIX .abi3.so
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/python/gpuir)
  file(GLOB python_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} python/gpuir/*.py)
  foreach(file IN LISTS python_files)
    configure_file(${file} ${file} COPYONLY)
  endforeach()
endif()

file(GLOB run_sources CONFIGURE_DEPENDS lib/interp/*.c tools/gpu-run/*.c)
add_executable(gpu-run ${run_sources})
file(GLOB checks CONFIGURE_DEPENDS tools/gpu-run/checks/*.mlir)
embed_files(gpu-run check_files ${checks})
target_link_libraries(gpu-run PRIVATE tool api ${OPENBLAS})

include(cmake/packages.cmake)

add_executable(multiply examples/multiply.c)
target_include_directories(multiply PRIVATE include)
target_link_libraries(multiply PRIVATE gpuir)
set_target_properties(multiply PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)

find_library(CMOCKA cmocka)
if(CMOCKA)
  file(GLOB unit_sources CONFIGURE_DEPENDS test/unit/*.c)
  # Tests build these themselves. The targets only tell the linter how.
  add_library(first-release OBJECT EXCLUDE_FROM_ALL test/promises/Inputs/first_release.c)
  target_include_directories(first-release PRIVATE include)
  add_library(stand-in-gpu OBJECT EXCLUDE_FROM_ALL test/Inputs/stand_in_gpu.c)
  target_compile_options(stand-in-gpu PRIVATE -Wno-missing-prototypes)
  add_executable(unit-tests ${unit_sources})
  target_link_libraries(unit-tests PRIVATE api ${CMOCKA})
endif()

# For tests, a driver under ROCm's real runtime. It also answers to hiprtc's name.
find_path(HSA_HEADERS hsa/hsa_ext_amd.h)
if(CMOCKA AND HSA_HEADERS AND NOT GPUIR_SANITIZE AND NOT GPUIR_FUZZ)
  file(GLOB hsa_sources CONFIGURE_DEPENDS test/Inputs/stand_in_hsa/*.c)
  add_library(stand-in-hsa MODULE ${hsa_sources})
  set_target_properties(stand-in-hsa PROPERTIES C_VISIBILITY_PRESET default)
  target_include_directories(stand-in-hsa SYSTEM PRIVATE ${HSA_HEADERS})
  target_compile_options(stand-in-hsa PRIVATE -Wno-missing-prototypes)
  target_link_libraries(stand-in-hsa PRIVATE runtime -Wl,-soname,libhiprtc.so.7)
endif()

add_executable(op-reference tools/op-reference/main.c)
target_link_libraries(op-reference PRIVATE tool)

file(GLOB fuzz_sources CONFIGURE_DEPENDS tools/fuzz/*.c)
add_executable(gpu-fuzz ${fuzz_sources})
target_link_libraries(gpu-fuzz PRIVATE api -fsanitize=fuzzer)
if(NOT GPUIR_FUZZ)
  set_target_properties(gpu-fuzz PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
