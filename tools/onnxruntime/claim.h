/* Tells ONNX Runtime which nodes pentacl runs, and which of them run together. */
#ifndef EP_CLAIM_H
#define EP_CLAIM_H

#include "common.h"

OrtStatus *ep_claim_nodes(const OrtGraph *source, OrtEpGraphSupportInfo *support);

#endif
