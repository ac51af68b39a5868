# Plain C operators and the check engine. Whoever links this also links one form of pentacl.
file(GLOB reference_sources CONFIGURE_DEPENDS *.c operators/*.c check/*.c)
add_library(pentacl_reference STATIC ${reference_sources})
target_include_directories(pentacl_reference PUBLIC
    ${PROJECT_SOURCE_DIR}/tools ${PROJECT_SOURCE_DIR}/include)
target_link_libraries(pentacl_reference PUBLIC m)
