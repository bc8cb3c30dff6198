# The brokers' libraries are used when present. Each is loaded only when an app needs it, so the build takes its headers
# and the name by which it is found, and links nothing.
file(GLOB bridge_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(core PRIVATE ${bridge_sources})

function(load_if_present name package folder)
    option(LATHER_${name} "Use ${package}, if it is installed" ON)
    if(LATHER_${name})
        pkg_check_modules(${name} ${package})
    endif()
    if(NOT LATHER_${name} OR NOT ${name}_FOUND)
        return()
    endif()
    list(GET ${name}_LINK_LIBRARIES 0 library)
    execute_process(COMMAND ${CMAKE_OBJDUMP} -p ${library} OUTPUT_VARIABLE headers COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCH "SONAME +([^\n]+)" found "${headers}")
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bridges/${folder}/*.c)
    target_sources(core PRIVATE ${sources})
    set_property(SOURCE ${sources} APPEND PROPERTY INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIRS})
    set_property(SOURCE ${sources} ${bridge_sources} APPEND PROPERTY COMPILE_DEFINITIONS
                 LT_${name}_LIBRARY="${CMAKE_MATCH_1}")
    set_property(SOURCE ${sources} ${bridge_sources} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

load_if_present(NATS libnats nats)
load_if_present(AMQP libqpid-proton amqp)
