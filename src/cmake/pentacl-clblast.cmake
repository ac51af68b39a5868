# Defines pentacl::clblast if CLBlast is found. CLBlast's own package file is not used, since some
# distributions omit it and others write absolute paths into it.
find_path(PENTACL_CLBLAST_INCLUDE_DIR clblast_c.h)
find_library(PENTACL_CLBLAST_LIBRARY clblast)
if(PENTACL_CLBLAST_INCLUDE_DIR AND PENTACL_CLBLAST_LIBRARY AND NOT TARGET pentacl::clblast)
    add_library(pentacl::clblast UNKNOWN IMPORTED GLOBAL)
    set_target_properties(pentacl::clblast PROPERTIES
        IMPORTED_LOCATION "${PENTACL_CLBLAST_LIBRARY}"
        INTERFACE_INCLUDE_DIRECTORIES "${PENTACL_CLBLAST_INCLUDE_DIR}")
endif()
