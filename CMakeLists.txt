cmake_minimum_required(VERSION 3.20)
project(lather VERSION 0.1.0 LANGUAGES C)

option(LATHER_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(LATHER_SANITIZE_THREADS "Build with ThreadSanitizer, which cannot be had with the other two" OFF)
option(LATHER_HARDEN "Build with stack protection, _FORTIFY_SOURCE and full RELRO, unless sanitized" ON)
option(LATHER_WERROR "Treat warnings as errors" OFF)
option(LATHER_TESTS "Build the unit tests" OFF)
option(LATHER_FUZZ "Build the targets for libFuzzer, as scripts/fuzz does" OFF)

if(NOT CMAKE_BUILD_TYPE AND CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
    set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)

include(GNUInstallDirs)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
pkg_check_modules(libraries REQUIRED IMPORTED_TARGET libxml-2.0 libuv sqlite3 yaml-0.1 json-c libcrypto libcurl zlib
                  libpcre2-8 libssl libargon2 libzstd)
find_library(http_parser http_parser REQUIRED)
find_library(unistring unistring REQUIRED)

if(LATHER_SANITIZE)
    add_compile_options(-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)
    add_link_options(-fsanitize=address,undefined)
    # Relocating the sanitizers' tables is a quarter of each start, and the tests make thousands.
    string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie")
elseif(LATHER_SANITIZE_THREADS)
    add_compile_options(-fsanitize=thread -O1)
    add_link_options(-fsanitize=thread)
elseif(LATHER_HARDEN)
    include(packaging/hardening.cmake)
endif()

add_library(lather_settings INTERFACE)
target_compile_definitions(lather_settings INTERFACE _GNU_SOURCE LATHER_VERSION="${PROJECT_VERSION}")
target_include_directories(lather_settings INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_options(lather_settings INTERFACE -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
                                                 -Wformat=2 -Wredundant-decls -Wno-missing-field-initializers
                                                 $<$<BOOL:${LATHER_WERROR}>:-Werror>)
target_link_libraries(lather_settings INTERFACE PkgConfig::libraries ${http_parser} ${unistring} Threads::Threads m)

add_subdirectory(stubs)

set(patterns base io message store contract client auth stubs eventing context space streams workflow flows services console components handlers container)
list(TRANSFORM patterns APPEND /*.c)
file(GLOB_RECURSE core_sources CONFIGURE_DEPENDS ${patterns})
list(FILTER core_sources EXCLUDE REGEX "/client/library/(client|transport|way)\\.c$")
list(FILTER core_sources EXCLUDE REGEX "/container/library(_streams)?\\.c$")
add_library(lather_core STATIC ${core_sources})
target_link_libraries(lather_core PUBLIC lather_stubs lather_settings)
# Reading these is most of a small file's compiling. scripts/lint does without them, and so finds a missing include.
target_precompile_headers(lather_core PRIVATE <curl/curl.h> <libxml/tree.h> <openssl/x509.h> <uv.h>)
# It needs the kernel's own TCP header, which clashes with the one that libuv includes.
set_source_files_properties(io/traffic.c PROPERTIES SKIP_PRECOMPILE_HEADERS ON)

pkg_check_modules(xmlsec REQUIRED IMPORTED_TARGET xmlsec1-openssl)
target_link_libraries(lather_core PRIVATE PkgConfig::xmlsec)

include(packaging/loaded_libraries.cmake)
include(components/libraries.cmake)
include(bridges/libraries.cmake)
include(console/web.cmake)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.c)
add_executable(lather ${command_sources})
target_link_libraries(lather PRIVATE lather_core)
include(cli/schemas.cmake)
include(cli/shell/shell.cmake)

include(client/library/library.cmake)

if(LATHER_SANITIZE_THREADS)
    target_sources(lather PRIVATE tests/threads/unseen.c)
    target_sources(liblather PRIVATE tests/threads/unseen.c)
endif()

# A project that adds this one, as FetchContent does, gets what find_package(lather) gives.
add_library(lather::lather ALIAS liblather)
add_executable(lather::program ALIAS lather)
set_target_properties(liblather PROPERTIES EXPORT_NAME lather)
set_target_properties(lather PROPERTIES EXPORT_NAME program)
include(cmake/LatherGsoap.cmake)

include(packaging/install.cmake)

if(LATHER_TESTS)
    enable_testing()
    add_subdirectory(tests/unit)
endif()
if(LATHER_FUZZ OR LATHER_TESTS)
    add_subdirectory(tests/fuzz)
endif()
