// The loop and the failure path scatter the inlined calls over several address ranges.
#include <stdlib.h>
#include <time.h>

static volatile int naps;

__attribute__((noinline)) void nap_sleep(void) {
  const struct timespec length = {0, 20000000};
  nanosleep(&length, 0);
  naps++;
}

static inline __attribute__((always_inline)) void nap_inner(int round) {
  if (naps > 1000) abort();
  nap_sleep();
  naps += round;
}

static inline __attribute__((always_inline)) void nap_middle(int rounds) {
  for (int round = 0; round < rounds; ++round) nap_inner(round);
}

__attribute__((noinline)) void nap_outer(int rounds) {
  nap_middle(rounds);
  naps++;
}
