// A library for a workload to load. It is built twice, with different names for PLUGIN_FUNCTION.
#include "workloads/workload.h"

// The empty statements keep the calls from becoming jumps.
DWELL_NAMED void PLUGIN_FUNCTION(void (*callback)()) {
  callback();
  asm volatile("");
}

DWELL_NAMED void enter_plugin(void (*callback)()) {
  PLUGIN_FUNCTION(callback);
  asm volatile("");
}
