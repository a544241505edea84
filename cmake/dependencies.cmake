# Finds what the build needs, and names all that is missing at once.

macro(need finder variable name package)
  cmake_language(CALL ${finder} ${variable} ${name})
  if(NOT ${variable})
    string(APPEND missing_files " ${name}")
    string(APPEND missing_packages " ${package}")
  endif()
endmacro()

need(find_program RE2C re2c re2c)
need(find_path DLPACK_HEADERS dlpack/dlpack.h libdlpack-dev)
need(find_path FP16_HEADERS fp16.h libfp16-dev)
# Small libraries are linked statically, so that a build can move to a machine with a GPU.
need(find_library JANSSON libjansson.a libjansson-dev)
need(find_library MINIZIP libminizip.a libminizip-dev)
need(find_library ZLIB libz.a zlib1g-dev)
need(find_library XXHASH libxxhash.a libxxhash-dev)
set(linked_packages libfp16-dev libjansson-dev libminizip-dev zlib1g-dev libxxhash-dev)

find_package(Threads REQUIRED)
find_package(Python 3.11 COMPONENTS Interpreter Development.Module)
if(SKBUILD)
  # A wheel may count on nothing but Python and the C library.
  need(find_library OPENBLAS libopenblas.a libopenblas-dev)
  list(APPEND linked_packages libopenblas-pthread-dev)
  if(NOT Python_FOUND)
    string(APPEND missing_files " Python.h")
    string(APPEND missing_packages " python3-dev")
  endif()
else()
  need(find_library OPENBLAS openblas libopenblas-dev)
endif()

if(missing_files)
  message(FATAL_ERROR "gpuir cannot be built without:${missing_files}\n"
                      "On Debian or Ubuntu:\n  sudo apt-get install${missing_packages}\n")
endif()
include_directories(SYSTEM ${DLPACK_HEADERS} ${FP16_HEADERS})
