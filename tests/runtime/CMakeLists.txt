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

foreach(suite cache cache_files fallback faults program_counts programs queues selection sources)
    pentacl_add_test(runtime_${suite} test_${suite}.c LIBRARIES runtime_support LABELS runtime)
endforeach()
add_test(NAME runtime_faults_slow COMMAND test_runtime_faults slow)
set_tests_properties(runtime_faults_slow PROPERTIES LABELS "runtime;slow")
target_compile_definitions(test_runtime_sources PRIVATE KERNEL_SOURCE_DIR="${PROJECT_SOURCE_DIR}/cl")
target_link_options(test_runtime_program_counts PRIVATE
    LINKER:--wrap=pcl_kernel_get,--wrap=pcl_program_has_relative)
