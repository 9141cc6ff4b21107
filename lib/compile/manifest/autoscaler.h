/*
 * This module reads a HorizontalPodAutoscaler or KEDA's ScaledObject into the
 * keys of aisim's `autoscaler`. The keys go into the request's `autoscalers`,
 * under the name of the object that is scaled. What cannot be followed, such as
 * a metric of CPU use, is left out with a warning, so nothing here fails.
 */
#ifndef COMPILE_MANIFEST_AUTOSCALER_H
#define COMPILE_MANIFEST_AUTOSCALER_H

#include "compile/manifest/node.h"

/* Each of these takes the object's `spec`, and returns true. */
bool autoscaler_read_hpa(struct node spec);
bool autoscaler_read_keda(struct node spec);

/* Reads the `keda` of one model in the values of vLLM's production stack. */
void autoscaler_read_stack(struct node keda, const char *model);

#endif
