# These suites reach OpenCL through the shim, and the C library through support/interposers.c.
file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(runtime_support OBJECT ${support_sources})
target_include_directories(runtime_support PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_definitions(runtime_support
    PUBLIC _GNU_SOURCE PRIVATE SHARED_CACHE_DIR="${PROJECT_BINARY_DIR}/tests/cache")
target_link_libraries(runtime_support
    PUBLIC pentacl_shim pentacl_reference PRIVATE pentacl::pentacl_static PkgConfig::cmocka)
target_link_options(runtime_support INTERFACE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=free
    LINKER:--wrap=mkstemp,--wrap=write,--wrap=rename)

foreach(suite blas cache cache_files conv_defaults default_rules fallback faults hopper launch_bounds
        matrix_units norm_defaults probe profiles program_counts programs queues refusals retarget
        selection sources)
    pentacl_add_test(runtime_${suite} test_${suite}.c LIBRARIES runtime_support LABELS runtime)
endforeach()
set_property(TEST runtime_matrix_units APPEND PROPERTY ENVIRONMENT POCL_WORK_GROUP_SPECIALIZATION=0)
add_test(NAME runtime_faults_slow COMMAND test_runtime_faults slow)
set_tests_properties(runtime_faults_slow PROPERTIES LABELS "runtime;slow")
target_compile_definitions(test_runtime_sources PRIVATE KERNEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}/cl")

add_library(stand_in_kernels OBJECT stand_in_kernels.c)
target_include_directories(stand_in_kernels PRIVATE
    ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(stand_in_kernels PRIVATE pentacl::pentacl_static)
target_link_options(stand_in_kernels INTERFACE
    LINKER:--wrap=pcl_kernel_get,--wrap=pcl_program_has_relative,--wrap=pcl_verdict_require)
target_link_libraries(test_runtime_conv_defaults PRIVATE pentacl_cli)
foreach(suite default_rules conv_defaults hopper launch_bounds norm_defaults program_counts)
    target_link_libraries(test_runtime_${suite} PRIVATE stand_in_kernels)
endforeach()
