# Sets `result` to the name by which dlopen() finds a library that nothing links. The file is noted for scripts/package,
# which cannot see it in the program; `relation` is the package's field for it, Recommends or Suggests.
set(loaded_libraries ${PROJECT_BINARY_DIR}/loaded-libraries.txt)
file(WRITE ${loaded_libraries} "")

function(load_when_needed libraries relation result)
    list(GET libraries 0 library)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "SONAME +([^\n]+)" found "${headers}")
    set(${result} ${CMAKE_MATCH_1} PARENT_SCOPE)
    file(REAL_PATH ${library} library)
    file(APPEND ${loaded_libraries} "${relation} ${library}\n")
endfunction()
