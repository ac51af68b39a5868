#include "runtime/program/recipe.h"
#include "core/arith.h"
#include "runtime/state.h"

#include <inttypes.h>
#include <string.h>

#define FEATURES_SIZE 128

bool pcl_spec_has(const pcl_program_spec *spec, const char *name) {
    for (size_t i = 0; i < PCL_MAX_DEFINES && spec->defines[i].name != NULL; i++) {
        if (strcmp(spec->defines[i].name, name) == 0) {
            return spec->defines[i].value != 0;
        }
    }
    return false;
}

static pentacl_status write_options(const pcl_device *device, const pcl_program_spec *spec,
                                    pcl_text *options) {
    const pcl_capabilities *can = &device->capabilities;
    /* Some drivers print their warnings, which -w stops. */
    pcl_text_format(options, "-cl-std=CL1.2 -w -DDEVICE_IS_CPU=%d -DDEVICE_PTX_LEVEL=%d",
                    can->is_cpu, can->ptx_level);
    if (device->profile->large_registers_option != NULL &&
        pcl_spec_has(spec, PCL_LARGE_REGISTERS_NAME)) {
        pcl_text_format(options, " %s", device->profile->large_registers_option);
    }
    if (device->profile->build_options != NULL) {
        pcl_text_format(options, " %s", device->profile->build_options);
    }
    for (size_t i = 0; i < PCL_MAX_DEFINES && spec->defines[i].name != NULL; i++) {
        const pcl_define *define = &spec->defines[i];
        pcl_text_format(options, " -D%s=%" PRId64, define->name, define->value);
        if (can->ptx_level != 0 && define->value != 0 &&
            strcmp(define->name, PCL_MAX_REGISTERS_NAME) == 0) {
            pcl_text_format(options, " -cl-nv-maxrregcount=%" PRId64, define->value);
        }
    }
    return pcl_text_status(options);
}

static pentacl_status write_key(const pcl_device *device, const pcl_recipe *from,
                                char key[PCL_DIGEST_SIZE]) {
    char features[FEATURES_SIZE] = "";
    if (device->type == PENTACL_DEVICE_CPU) {
        pcl_processor_features(features, sizeof features);
    }
    const char *parts[] = {
        device->platform_name, device->platform_version, device->name,
        device->version,       device->driver_version,   features,
        from->options.data,    from->source.data,
    };
    pcl_text all = {0};
    for (size_t i = 0; i < PCL_COUNT(parts); i++) {
        pcl_text_append(&all, parts[i], strlen(parts[i]) + 1);
    }
    const pentacl_status status = pcl_text_status(&all);
    if (status == PENTACL_OK) {
        pcl_digest(all.data, all.size, key);
    }
    pcl_free(all.data);
    return status;
}

pentacl_status pcl_recipe_write(const pentacl_runtime *runtime, pcl_recipe *recipe,
                                char key[PCL_DIGEST_SIZE]) {
    PCL_TRY(pcl_sources_expand(&runtime->sources, recipe->spec->source, &recipe->source));
    PCL_TRY(write_options(&runtime->device, recipe->spec, &recipe->options));
    return write_key(&runtime->device, recipe, key);
}

void pcl_recipe_free(pcl_recipe *recipe) {
    pcl_free(recipe->source.data);
    pcl_free(recipe->options.data);
    pcl_free(recipe->retargeted.data);
}
