/* A convolution's packed weights, as plans see them. */
#ifndef PCL_OPS_WEIGHTS_H
#define PCL_OPS_WEIGHTS_H

#include <pentacl/pentacl.h>

/* pentacl_weights_destroy gives the reference back. */
void pcl_weights_retain(pentacl_weights *weights);
pentacl_buffer *pcl_weights_buffer(const pentacl_weights *weights);

#endif
