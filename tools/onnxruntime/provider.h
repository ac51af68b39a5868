/* The execution provider of one session. */
#ifndef EP_PROVIDER_H
#define EP_PROVIDER_H

#include "common.h"

OrtStatus *ep_provider_create(const OrtSessionOptions *options, const OrtLogger *logger,
                              OrtEp **ep);
void ep_provider_destroy(OrtEp *ep);

#endif
