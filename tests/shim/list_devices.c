/* Prints each simulated device with the profile that it must get. */
#include "shim/shim.h"

#include <stdio.h>

int main(void) {
    for (const shim_device *device = shim_devices; device->name != NULL; device++) {
        printf("%s %s\n", device->name, device->profile);
    }
    return 0;
}
