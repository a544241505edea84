# embed_files(TARGET NAME FILE...) adds `const EmbeddedFile NAME[]` to the target, so that the tools
# need no file beside them. See include/support/embedded.h.

if(CMAKE_SCRIPT_MODE_FILE)
  set(code "#include \"support/embedded.h\"\nconst EmbeddedFile ${NAME}[] = {\n")
  foreach(path IN LISTS FILES)
    get_filename_component(stem ${path} NAME_WE)
    file(READ ${path} hex HEX)
    string(REGEX REPLACE "(..)" "\\\\x\\1" escaped "${hex}")
    file(SIZE ${path} length)
    string(APPEND code "{\"${stem}\", \"${escaped}\", ${length}},\n")
  endforeach()
  file(WRITE ${NAME}.c "${code}{0}};\n")
  return()
endif()

function(embed_files target name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/ REGEX "^[^/]")
  add_custom_command(
    OUTPUT ${name}.c
    COMMAND ${CMAKE_COMMAND} -DNAME=${name} "-DFILES=${ARGN}" -P ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    DEPENDS ${ARGN} ${CMAKE_CURRENT_FUNCTION_LIST_FILE}
    VERBATIM)
  target_sources(${target} PRIVATE ${name}.c)
endfunction()
