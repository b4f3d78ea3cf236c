// Passes once through every shape of frame that the unwinder must cross.
#define _GNU_SOURCE
#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))

static volatile int sink = 40;

static NOINLINE void touch(void* memory) { __asm__ volatile("" : : "r"(memory) : "memory"); }

static NOINLINE void read_clock(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  sink += now.tv_nsec < 0;
}

static NOINLINE void with_alloca(int size) {
  touch(alloca(size));
  read_clock();
  sink++;
}

static NOINLINE void realigned(void) {
  _Alignas(64) char block[64];
  touch(block);
}

// Both at once: GCC then finds the caller through a pointer that it saves in the frame.
static NOINLINE void realigned_with_alloca(int size) {
  _Alignas(64) char block[64];
  touch(block);
  touch(alloca(size));
}

static NOINLINE void recurse(int depth) {
  if (depth > 0) recurse(depth - 1);
  sink++;
}

static void on_signal(int number) { with_alloca(number); }

static int compare(const void* left, const void* right) {
  return *(const int*)left - *(const int*)right;
}

static void* in_thread(void* argument) {
  with_alloca(sink);
  return argument;
}

static NOINLINE void spawn(void) {
  const pid_t child = vfork();
  if (child == 0) _exit(0);
  waitpid(child, NULL, 0);
}

int main(void) {
  with_alloca(sink);
  realigned();
  realigned_with_alloca(sink);
  recurse(5);

  int numbers[] = {3, 1, 2, 5, 4};
  qsort(numbers, 5, sizeof *numbers, compare);
  char text[32];
  snprintf(text, sizeof text, "%d %s %.2f", numbers[0], "x", sink / 3.0);

  signal(SIGUSR1, on_signal);
  raise(SIGUSR1);

  pthread_t thread;
  pthread_create(&thread, NULL, in_thread, NULL);
  pthread_join(thread, NULL);
  spawn();
  return text[0] != '1';
}
