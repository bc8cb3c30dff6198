# The npm packages that the console's pages import, as package-lock.json pins them. They are fetched while configuring,
# into ${vendor}, which the binary serves at /console/vendor/. Without them the build goes on, and those pages say so.
set(vendor ${PROJECT_BINARY_DIR}/console/vendor)

function(fetch_packages)
    set(npm_folder ${PROJECT_BINARY_DIR}/console/npm)
    set(lock ${PROJECT_SOURCE_DIR}/package-lock.json)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${lock})
    file(SHA256 ${lock} wanted)
    if(EXISTS ${vendor} AND wanted STREQUAL "${LATHER_FETCHED_LOCK}")
        return()
    endif()

    file(REMOVE_RECURSE ${npm_folder} ${vendor})
    file(COPY ${lock} ${PROJECT_SOURCE_DIR}/package.json DESTINATION ${npm_folder})
    execute_process(COMMAND npm ci --omit=dev --ignore-scripts --prefer-offline --no-audit --no-fund --fetch-retries=0
                            --no-update-notifier --loglevel=error
                    WORKING_DIRECTORY ${npm_folder} TIMEOUT 120 RESULT_VARIABLE result OUTPUT_QUIET ERROR_VARIABLE said)
    set(joint ${npm_folder}/node_modules/@joint/core)
    set(yaml ${npm_folder}/node_modules/yaml)
    if(NOT result EQUAL 0 OR NOT EXISTS ${joint}/LICENSE OR NOT EXISTS ${yaml}/LICENSE)
        message(WARNING "The console will lack its flowcharts and the designer, as npm could not fetch @joint/core and "
                        "yaml (${result}). With npm and a network, run scripts/build again.\n${said}")
        return()
    endif()

    file(COPY ${yaml}/browser/dist/ DESTINATION ${vendor}/yaml FILES_MATCHING PATTERN *.js)
    configure_file(${yaml}/LICENSE ${vendor}/yaml/LICENSE.txt COPYONLY)
    configure_file(${joint}/dist/joint.min.js ${vendor}/joint/index.js COPYONLY)
    configure_file(${joint}/LICENSE ${vendor}/joint/LICENSE.txt COPYONLY)
    set(LATHER_FETCHED_LOCK ${wanted} CACHE INTERNAL "")
endfunction()

fetch_packages()
