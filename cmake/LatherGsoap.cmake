# Builds a gSOAP service as the shared object libNAME.so, which `gsoap:` loads. See docs/gsoap.md.
#
#     lather_add_gsoap_service(NAME
#         HEADER service.h       what soapcpp2 reads
#         SOURCES a.c b.c        the operations and the table `namespaces`; a main() among them is never called
#         [OPTIONS ...]          more for soapcpp2
#         [RUNTIME gsoapssl])    the pkg-config name of gSOAP's library; by default gsoap, or gsoap++ for C++ sources
function(lather_add_gsoap_service name)
    cmake_parse_arguments(PARSE_ARGV 1 given "" "HEADER;RUNTIME" "SOURCES;OPTIONS")
    if(NOT given_HEADER OR NOT given_SOURCES OR given_UNPARSED_ARGUMENTS)
        message(FATAL_ERROR "usage: lather_add_gsoap_service(NAME HEADER FILE SOURCES FILE... [OPTIONS ...] [RUNTIME NAME])")
    endif()
    if(given_SOURCES MATCHES "\\.(cpp|cc|cxx)(;|$)")
        set(extension cpp)
        set(runtime gsoap++)
    else()
        set(extension c)
        set(runtime gsoap)
        list(APPEND given_OPTIONS -c)
    endif()
    if(given_RUNTIME)
        set(runtime ${given_RUNTIME})
    endif()

    find_package(PkgConfig REQUIRED)
    pkg_check_modules(${name}_gsoap REQUIRED ${runtime})
    find_program(LATHER_SOAPCPP2 soapcpp2 REQUIRED)
    # The runtime calls generated functions by fixed names, so each service needs a copy of its own.
    find_library(${name}_gsoap_archive lib${runtime}.a HINTS ${${name}_gsoap_LIBRARY_DIRS} REQUIRED)
    set(others ${${name}_gsoap_STATIC_LIBRARIES})
    list(REMOVE_ITEM others ${runtime})

    set(share ${${name}_gsoap_PREFIX}/share/gsoap)
    set(generated ${CMAKE_CURRENT_BINARY_DIR}/${name}_gsoap)
    set(stubs ${generated}/soapC.${extension} ${generated}/soapServer.${extension})
    cmake_path(ABSOLUTE_PATH given_HEADER)
    file(MAKE_DIRECTORY ${generated})
    add_custom_command(
        OUTPUT ${stubs} ${generated}/soapH.h ${generated}/soapStub.h
        COMMAND ${LATHER_SOAPCPP2} -S -L -x -I${CMAKE_CURRENT_SOURCE_DIR}:${share}/import:${share} ${given_OPTIONS}
                ${given_HEADER}
        DEPENDS ${given_HEADER}
        WORKING_DIRECTORY ${generated}
        VERBATIM)

    add_library(${name} MODULE ${given_SOURCES} ${stubs})
    set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET default CXX_VISIBILITY_PRESET default)
    target_include_directories(${name} SYSTEM PRIVATE ${generated} ${${name}_gsoap_INCLUDE_DIRS} ${share}/plugin)
    target_compile_options(${name} PRIVATE ${${name}_gsoap_CFLAGS_OTHER})
    target_link_libraries(${name} PRIVATE ${${name}_gsoap_archive} ${others})
    # Its own functions come before those of the same name in the server's libraries.
    target_link_options(${name} PRIVATE LINKER:-Bsymbolic,--no-undefined)
    if(extension STREQUAL cpp)
        # Debian's archive can reach std::nothrow only within the same object. It is an empty tag, so any address serves.
        target_link_options(${name} PRIVATE LINKER:--defsym=_ZSt7nothrow=soap_serve)
    endif()
endfunction()
