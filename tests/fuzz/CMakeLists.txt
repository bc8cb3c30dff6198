# Each file in targets/ is a program for libFuzzer in the build of scripts/fuzz. Under LATHER_SANITIZE they are all one
# unit test, which replays their seeds and their past findings.
file(GLOB target_sources CONFIGURE_DEPENDS targets/*.c)
list(TRANSFORM target_sources REPLACE ".*/(.*)\\.c" "\\1" OUTPUT_VARIABLE names)

add_library(fuzzing STATIC EXCLUDE_FROM_ALL fuzz.c messages.c served.c ${target_sources})
foreach(name command decoder inputs lines progress)
    target_sources(fuzzing PRIVATE ${PROJECT_SOURCE_DIR}/cli/${name}.c)
endforeach()
get_source_file_property(amqp ${PROJECT_SOURCE_DIR}/bridges/amqp/routes.c DIRECTORY ${PROJECT_SOURCE_DIR}
                         COMPILE_DEFINITIONS)
if(amqp)
    set_source_files_properties(targets/intakes.c PROPERTIES COMPILE_DEFINITIONS "${amqp}"
                                                             INCLUDE_DIRECTORIES "${AMQP_INCLUDE_DIRS}")
endif()
target_compile_definitions(fuzzing PRIVATE FUZZ_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
target_link_libraries(fuzzing PUBLIC lather_core)

# The linker puts these in the place of all that could reach outside the process.
add_library(fuzzing_objects OBJECT EXCLUDE_FROM_ALL walls.c)
target_link_libraries(fuzzing_objects PUBLIC fuzzing)
foreach(function lt_file_read lt_program_obstacle lt_blocking_send getaddrinfo lt_spawn kill dlopen lt_components_read
                 lt_workshop_new lt_error_set lt_error_vset lt_log lt_log_traced)
    target_link_options(fuzzing_objects INTERFACE LINKER:--wrap=${function})
endforeach()

if(LATHER_FUZZ)
    # Neither is ours, and each would take minutes to compile.
    target_compile_options(lather_stubs PRIVATE -O0 -g0 -fno-sanitize=all)
    target_compile_options(lather_duktape PRIVATE -O0)
    set_source_files_properties(fuzz.c mutate.c PROPERTIES COMPILE_OPTIONS -fno-sanitize=fuzzer-no-link)
    target_sources(fuzzing_objects PRIVATE mutate.c)
    foreach(name IN LISTS names)
        add_executable(fuzz_${name} libfuzzer.c)
        target_compile_definitions(fuzz_${name} PRIVATE FUZZ_TARGET=fuzz_${name})
        target_link_libraries(fuzz_${name} PRIVATE fuzzing_objects)
        target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer -fuse-ld=lld LINKER:--gc-sections)
    endforeach()
elseif(LATHER_SANITIZE)
    list(TRANSFORM names REPLACE ".+" "TARGET(\\0)")
    list(JOIN names "" names)
    add_executable(test_fuzz replay.c)
    target_compile_definitions(test_fuzz PRIVATE "FUZZ_TARGETS=${names}")
    target_link_libraries(test_fuzz PRIVATE fuzzing_objects)
    set(seeds ${CMAKE_CURRENT_BINARY_DIR}/seeds)
    add_test(NAME fuzz_seeds COMMAND /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/seeds.py ${seeds})
    add_test(NAME test_fuzz COMMAND test_fuzz ${seeds} ${CMAKE_CURRENT_SOURCE_DIR}/findings)
    set_tests_properties(fuzz_seeds PROPERTIES FIXTURES_SETUP seeds)
    set_tests_properties(test_fuzz PROPERTIES FIXTURES_REQUIRED seeds)
else()
    # Never built: it gives clang-tidy the commands for these files.
    add_library(fuzzing_drivers OBJECT EXCLUDE_FROM_ALL libfuzzer.c mutate.c replay.c)
    target_link_libraries(fuzzing_drivers PRIVATE fuzzing)
endif()
