cmake_minimum_required(VERSION 3.21)
project(pentacl VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Inference operators for any OpenCL device")

option(PENTACL_WITH_CLBLAST "Offer CLBlast as a convolution variant" ON)
option(PENTACL_BUILD_TOOLS "Build the pentacl program" ${PROJECT_IS_TOP_LEVEL})
option(PENTACL_BUILD_TESTS "Build the tests (needs cmocka)" ${PROJECT_IS_TOP_LEVEL})
option(PENTACL_INSTALL "Install the library, and offer packages" ${PROJECT_IS_TOP_LEVEL})
option(PENTACL_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_C_STANDARD 11)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow $<$<BOOL:${PENTACL_WERROR}>:-Werror>)
add_compile_definitions(CL_TARGET_OPENCL_VERSION=120)

find_package(OpenCL REQUIRED)

add_subdirectory(src)
if(PENTACL_BUILD_TOOLS OR PENTACL_BUILD_TESTS)
    add_subdirectory(tools)
endif()
if(PENTACL_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
if(PENTACL_INSTALL AND PROJECT_IS_TOP_LEVEL)
    include(src/cmake/packages.cmake)
endif()
