find_package(PkgConfig REQUIRED)
pkg_check_modules(cmocka REQUIRED IMPORTED_TARGET cmocka)

# pentacl_add_test(NAME SOURCE... [LIBRARIES target...] [LABELS label...])
# A cmocka suite, which may include the library's private headers.
function(pentacl_add_test name)
    cmake_parse_arguments(PARSE_ARGV 1 test "" "" "LIBRARIES;LABELS")
    add_executable(test_${name} ${test_UNPARSED_ARGUMENTS})
    target_include_directories(test_${name} PRIVATE
        ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/cl ${PROJECT_SOURCE_DIR}/tests)
    target_link_libraries(test_${name} PRIVATE
        ${test_LIBRARIES} pentacl::pentacl_static PkgConfig::cmocka m)
    add_test(NAME ${name} COMMAND test_${name})
    set_tests_properties(${name} PROPERTIES LABELS "${test_LABELS}")
endfunction()

file(GLOB suite_lists CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(suite_list IN LISTS suite_lists)
    get_filename_component(suite_dir "${suite_list}" DIRECTORY)
    add_subdirectory("${suite_dir}")
endforeach()
