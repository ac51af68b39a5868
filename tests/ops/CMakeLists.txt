add_library(ops_harness STATIC harness.c)
target_include_directories(ops_harness PUBLIC ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(ops_harness PUBLIC
    pentacl_reference pentacl::pentacl_static PkgConfig::cmocka)

# PoCL then generates code once for each kernel, and not again for each size of grid.
set(environment POCL_WORK_GROUP_SPECIALIZATION=0)

foreach(suite activations adjoint case_pairs checker conv_cpu_gemm conv_depthwise conv_gemm conv_hopper conv_paths
        conv_tiles cut_launches errors group_norm_linked reports selective_scan)
    pentacl_add_test(ops_${suite} ${suite}.c LIBRARIES ops_harness LABELS ops)
    set_property(TEST ops_${suite} APPEND PROPERTY ENVIRONMENT ${environment})
endforeach()
set_property(TEST ops_reports APPEND PROPERTY ENVIRONMENT "POCL_DEVICES=pthread pthread")
add_test(NAME ops_conv_gemm_slow COMMAND test_ops_conv_gemm slow)
set_tests_properties(ops_conv_gemm_slow PROPERTIES LABELS "ops;slow" ENVIRONMENT ${environment})
pentacl_add_test(ops_reports_large reports_large.c LIBRARIES ops_harness LABELS ops slow)

# One test for each row of each table of variants, which ctest asks the program for.
add_executable(test_ops_variants variants.c)
target_link_libraries(test_ops_variants PRIVATE ops_harness)
string(CONFIGURE [[
set(program "$<TARGET_FILE:test_ops_variants>")
execute_process(COMMAND "${program}" OUTPUT_VARIABLE pairs)
if(NOT pairs)
    add_test(ops_variants_are_not_built "${program}" missing)
endif()
foreach(pair ${pairs})
    string(REPLACE "." ";" arguments "${pair}")
    add_test(ops.${pair} "${program}" ${arguments})
    set_tests_properties(ops.${pair} PROPERTIES LABELS "ops;variants" SKIP_RETURN_CODE 77
                         ENVIRONMENT @environment@)
    # An emulation takes longest, so it starts first.
    if(pair MATCHES "_emulated")
        set_tests_properties(ops.${pair} PROPERTIES COST 1000)
    endif()
endforeach()
]] discovery @ONLY)
file(GENERATE OUTPUT variants.cmake CONTENT "${discovery}")
set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES ${CMAKE_CURRENT_BINARY_DIR}/variants.cmake)

# Forms that a parameter selects, and that only a GPU's defaults choose.
add_test(NAME ops_scans_by_direction
         COMMAND $<TARGET_FILE:pentacl_program> check cross_scan cross_merge_1b1 --no-disk --jobs 1
                 --dtype f32 --quick --variant channels:by_direction=1)
add_test(NAME ops_folded_pixels_linked
         COMMAND $<TARGET_FILE:pentacl_program> check group_norm --no-disk --jobs 1 --dtype f16
                 --variant pixels_folded:linked=1)
set_tests_properties(ops_scans_by_direction ops_folded_pixels_linked PROPERTIES
                     LABELS ops ENVIRONMENT ${environment})

# rusticl refuses a struct of arguments that ends in padding.
file(GLOB_RECURSE argument_headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/cl/*args.h)
add_test(NAME ops_arguments_have_no_padding
         COMMAND ${CMAKE_C_COMPILER} -fsyntax-only -Werror=padded -Icl -Isrc -Iinclude
                 -x c ${argument_headers}
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
