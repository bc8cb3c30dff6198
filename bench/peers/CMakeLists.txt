# The servers that lather is measured against. bench/run builds them under build/bench/peers.
cmake_minimum_required(VERSION 3.20)
project(lather_bench_peers LANGUAGES C)

set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(uv REQUIRED IMPORTED_TARGET libuv)
pkg_check_modules(h2o REQUIRED IMPORTED_TARGET libh2o)
pkg_check_modules(gsoap REQUIRED IMPORTED_TARGET gsoap)
pkg_check_modules(gsoapssl REQUIRED IMPORTED_TARGET gsoapssl openssl)
find_library(http_parser_library http_parser REQUIRED)
find_program(soapcpp2 soapcpp2 REQUIRED)
find_path(gsoap_share plugin/wsseapi.c PATH_SUFFIXES share/gsoap REQUIRED)

add_compile_definitions(_GNU_SOURCE)
add_compile_options(-O2 -g)

add_library(warnings INTERFACE)
target_compile_options(warnings INTERFACE -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2
                                          -Werror)

add_library(listener STATIC listener.c)
target_link_libraries(listener PUBLIC warnings PkgConfig::uv)

add_executable(http_parser_server http_parser_server.c)
target_link_libraries(http_parser_server PRIVATE listener ${http_parser_library})

add_executable(h2o_server h2o_server.c)
target_link_libraries(h2o_server PRIVATE listener PkgConfig::h2o)

# The library NAME_stubs, of what soapcpp2 makes of NAME.gsoap and any further sources.
function(add_stubs name gsoap_library)
    set(generated ${PROJECT_BINARY_DIR}/generated/${name})
    add_custom_command(
        OUTPUT ${generated}/soapC.c ${generated}/soapServer.c ${generated}/soapClient.c ${generated}/soapH.h
               ${generated}/soapStub.h ${generated}/bench.nsmap
        COMMAND ${CMAKE_COMMAND} -E make_directory ${generated}
        COMMAND ${soapcpp2} -c -1 -L -w -x -I ${PROJECT_SOURCE_DIR}:${gsoap_share}/import:${gsoap_share}
                -d ${generated} ${PROJECT_SOURCE_DIR}/${name}.gsoap
        DEPENDS ${name}.gsoap echo.gsoap
        VERBATIM)
    add_custom_target(${name}_headers ALL DEPENDS ${generated}/soapH.h)
    add_library(${name}_stubs STATIC ${generated}/soapC.c ${generated}/soapServer.c ${ARGN})
    add_dependencies(${name}_stubs ${name}_headers)
    target_include_directories(${name}_stubs SYSTEM PUBLIC ${generated} ${gsoap_share}/plugin)
    target_link_libraries(${name}_stubs PUBLIC ${gsoap_library})
endfunction()

add_stubs(stock PkgConfig::gsoap)
add_executable(gsoap_server gsoap_server.c gsoap_threads.c)
target_link_libraries(gsoap_server PRIVATE warnings stock_stubs Threads::Threads)

add_stubs(carry PkgConfig::gsoap)
add_executable(gsoap_mtom_server gsoap_mtom_server.c gsoap_threads.c)
target_link_libraries(gsoap_mtom_server PRIVATE warnings carry_stubs Threads::Threads)

add_stubs(secured_echo PkgConfig::gsoapssl ${gsoap_share}/plugin/wsseapi.c ${gsoap_share}/plugin/smdevp.c
          ${gsoap_share}/plugin/mecevp.c ${gsoap_share}/custom/struct_timeval.c)
target_compile_options(secured_echo_stubs PRIVATE -Wno-deprecated-declarations)
add_executable(gsoap_wsse_server gsoap_wsse_server.c gsoap_threads.c)
target_link_libraries(gsoap_wsse_server PRIVATE warnings secured_echo_stubs Threads::Threads)
# These stubs take a minute to compile, so only their benchmark builds them. The linter needs their headers.
set_target_properties(secured_echo_stubs gsoap_wsse_server PROPERTIES EXCLUDE_FROM_ALL ON)

# The plugin sends acknowledgements as a client, and finds sequences through a hash table only if it is told to.
add_stubs(reliable_echo PkgConfig::gsoap ${PROJECT_BINARY_DIR}/generated/reliable_echo/soapClient.c
          ${gsoap_share}/plugin/wsrmapi.c ${gsoap_share}/plugin/wsaapi.c ${gsoap_share}/custom/duration.c)
target_compile_definitions(reliable_echo_stubs PRIVATE SOAP_WSRM_FAST_LOOKUP)
add_executable(gsoap_wsrm_server gsoap_wsrm_server.c gsoap_threads.c)
target_link_libraries(gsoap_wsrm_server PRIVATE warnings reliable_echo_stubs Threads::Threads)
set_target_properties(reliable_echo_stubs gsoap_wsrm_server PROPERTIES EXCLUDE_FROM_ALL ON)

add_executable(sequence_driver sequence_driver.c)
target_link_libraries(sequence_driver PRIVATE warnings)

add_executable(event_driver events/driver.c events/link.c events/lather.c events/nats.c events/openwire.c)
target_link_libraries(event_driver PRIVATE warnings)

add_executable(echo_driver echo_driver.c)
target_link_libraries(echo_driver PRIVATE warnings)

# Its benchmark links it with the liblather that is being measured.
add_library(stream_driver STATIC stream_driver.c)
target_include_directories(stream_driver PRIVATE ${PROJECT_SOURCE_DIR}/../../include)
target_link_libraries(stream_driver PRIVATE warnings)
