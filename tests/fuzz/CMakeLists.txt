# Each fuzz_NAME.c is a libFuzzer target, with first inputs in corpus/NAME/ and, optionally, a
# dictionary NAME.dict. tools/fuzz builds them with Clang and runs them. In any other build a
# target is an ordinary test, which replays its corpus.
option(PENTACL_FUZZ "Link the fuzz targets to libFuzzer (needs Clang)" OFF)

add_custom_target(fuzzers)
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz_*.c)
foreach(source IN LISTS fuzz_sources)
    get_filename_component(target "${source}" NAME_WE)
    string(REGEX REPLACE "^fuzz_" "" name "${target}")
    add_executable(${target} "${source}")
    target_include_directories(${target} PRIVATE
        ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/cl ${PROJECT_SOURCE_DIR}/tests)
    if(name STREQUAL "plan")
        target_link_libraries(${target} PRIVATE pentacl_shim stand_in_kernels)
    endif()
    target_link_libraries(${target} PRIVATE pentacl_cli)
    add_dependencies(fuzzers ${target})
    if(PENTACL_FUZZ)
        target_link_options(${target} PRIVATE -fsanitize=fuzzer)
    else()
        target_sources(${target} PRIVATE replay.c)
        file(GLOB corpus CONFIGURE_DEPENDS corpus/${name}/*)
        add_test(NAME ${target} COMMAND ${target} ${corpus})
    endif()
endforeach()
