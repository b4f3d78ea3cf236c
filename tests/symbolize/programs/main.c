// With nap.c: sleeps below two inlined calls, and then in a signal handler.
#include <signal.h>

void nap_outer(int rounds);
void nap_sleep(void);

static volatile sig_atomic_t handled;

static inline __attribute__((always_inline)) void nap_in_handler(void) {
  nap_sleep();
  handled = 1;
}

static void nap_handler(int number) {
  if (number == SIGUSR1) nap_in_handler();
}

__attribute__((noinline)) int nap_raise(void) {
  signal(SIGUSR1, nap_handler);
  raise(SIGUSR1);
  return handled;
}

int main(int argc, char** argv) {
  nap_outer(argv[0] != 0 ? argc : 1);
  return !nap_raise();
}
