# The brokers' libraries are used when present. Each is loaded only when an app needs it, so the build takes its headers
# and the name by which it is found, and links nothing.
file(GLOB bridge_sources CONFIGURE_DEPENDS ${CMAKE_CURRENT_LIST_DIR}/*.c)
target_sources(lather_core PRIVATE ${bridge_sources})

function(load_if_present name package folder)
    option(LATHER_${name} "Use ${package}, if it is installed" ON)
    if(LATHER_${name})
        pkg_check_modules(${name} ${package})
    endif()
    if(NOT LATHER_${name} OR NOT ${name}_FOUND)
        return()
    endif()
    load_when_needed("${${name}_LINK_LIBRARIES}" Suggests soname)
    file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/bridges/${folder}/*.c)
    target_sources(lather_core PRIVATE ${sources})
    set_property(SOURCE ${sources} APPEND PROPERTY INCLUDE_DIRECTORIES ${${name}_INCLUDE_DIRS})
    set_property(SOURCE ${sources} ${bridge_sources} APPEND PROPERTY COMPILE_DEFINITIONS
                 LT_${name}_LIBRARY="${soname}")
    set_property(SOURCE ${sources} ${bridge_sources} PROPERTY SKIP_PRECOMPILE_HEADERS ON)
endfunction()

load_if_present(NATS libnats nats)
load_if_present(AMQP libqpid-proton amqp)
