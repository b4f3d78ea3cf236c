// Calls through the shapes of frame that the letters of its argument name, and then stops itself.
#define _GNU_SOURCE
#include <alloca.h>
#include <signal.h>
#include <stdlib.h>

#define NOINLINE __attribute__((noinline))

static const char* letters;
static volatile int sink = 24;

static void next(void);

static NOINLINE void touch(void* memory) { __asm__ volatile("" : : "r"(memory) : "memory"); }

static NOINLINE void plain(void) {
  next();
  sink++;
}

static NOINLINE void large(void) {
  char block[1500];
  touch(block);
  next();
  touch(block);
}

static NOINLINE void saving_registers(void) {
  const int a = sink, b = sink, c = sink, d = sink, e = sink, f = sink;
  next();
  sink = a, sink = b, sink = c, sink = d, sink = e, sink = f;
}

static NOINLINE void with_alloca(void) {
  touch(alloca(sink));
  next();
  sink++;
}

static NOINLINE void realigned_with_alloca(void) {
  _Alignas(64) char block[64];
  touch(block);
  touch(alloca(sink));
  next();
  sink++;
}

static int compare(const void* left, const void* right) {
  next();
  return left != right;
}

static NOINLINE void through_libc(void) {
  int numbers[] = {1, 2};
  qsort(numbers, 2, sizeof *numbers, compare);
}

static void on_signal(int number) {
  next();
  sink += number;
}

static NOINLINE void through_signal(void) {
  const struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_NODEFER};
  sigaction(SIGUSR1, &action, NULL);
  raise(SIGUSR1);
}

static NOINLINE void next(void) {
  static void (*const shapes[])(void) = {
      plain,        large,         saving_registers, with_alloca, realigned_with_alloca,
      through_libc, through_signal};
  if (*letters == '\0') raise(SIGSTOP);
  shapes[*letters++ - 'a']();
  sink++;
}

int main(int count, char** words) {
  letters = words[0];
  next();
  return count;
}
