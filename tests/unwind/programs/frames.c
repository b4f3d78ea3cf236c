// Stops itself in the frame that its argument names, for a test to look at.
#define _GNU_SOURCE
#include <alloca.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#define NOINLINE __attribute__((noipa))

static volatile int sink;
static int self;

// Inline, and without touching rbp, so that no callee has saved the frame pointer.
#define STOP_HERE()                                                                                \
  do {                                                                                             \
    long result = SYS_kill;                                                                        \
    __asm__ volatile("syscall" : "+a"(result) : "D"(self), "S"(SIGSTOP) : "rcx", "r11", "memory"); \
  } while (0)

static NOINLINE void keep(void* memory) { (void)memory; }
static NOINLINE void nothing(void) {}
static NOINLINE void stop(void) { STOP_HERE(); }
static void (*volatile indirect)(void) = nothing;

// Leaves a chain of return addresses below its caller's frame, the last after an indirect call.
static NOINLINE void litter(int depth) {
  char spacer[200];
  keep(spacer);
  if (depth > 0)
    litter(depth - 1);
  else
    indirect();
  sink++;
}

static NOINLINE void fixed_frame(void) {
  char unused[4000];
  keep(unused);
  keep(__builtin_frame_address(0));
  STOP_HERE();
}

static NOINLINE void growing_frame(int size) {
  keep(alloca(size));
  STOP_HERE();
}

static void (*volatile to_growing_frame)(int) = growing_frame;

static NOINLINE void realigned_frame(void) {
  _Alignas(64) char unused[4000];
  keep(unused);
  STOP_HERE();
}

static void (*volatile to_realigned_frame)(void) = realigned_frame;

static NOINLINE void tail_caller(int size) { growing_frame(size + 1); }

static NOINLINE void littering_frame(int size) {
  litter(3);
  keep(alloca(size));
  STOP_HERE();
}

static NOINLINE void recurse(int depth) {
  if (depth > 0)
    recurse(depth - 1);
  else
    stop();
  sink++;
}

static NOINLINE void generated(void) {
  // push %rbp; mov %rsp,%rbp; call *%rdi; pop %rbp; ret
  static const unsigned char code[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
  void* page = mmap(NULL, 4096, PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(page, code, sizeof code);
  ((void (*)(void (*)(void)))page)(stop);
  sink++;
}

static char other_stack[1 << 16];

static NOINLINE void fiber(void) {
  static ucontext_t context;
  getcontext(&context);
  context.uc_stack = (stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack};
  makecontext(&context, stop, 0);
  setcontext(&context);
}

static void on_signal(int number) {
  stop();
  sink += number;
}

static NOINLINE void alternate_stack(void) {
  sigaltstack(&(stack_t){.ss_sp = other_stack, .ss_size = sizeof other_stack}, NULL);
  sigaction(SIGUSR1, &(struct sigaction){.sa_handler = on_signal, .sa_flags = SA_ONSTACK}, NULL);
  kill(self, SIGUSR1);
}

int main(int count, char** words) {
  const char* name = words[count - 1];
  self = getpid();
  litter(8);
  if (!strcmp(name, "fixed")) fixed_frame();
  if (!strcmp(name, "growing")) growing_frame(4000);
  if (!strcmp(name, "indirect")) to_growing_frame(4000);
  if (!strcmp(name, "pointer")) to_growing_frame(16);
  if (!strcmp(name, "realigned")) to_realigned_frame();
  if (!strcmp(name, "tail")) tail_caller(4000);
  if (!strcmp(name, "littering")) littering_frame(4000);
  if (!strcmp(name, "deep")) recurse(100);
  if (!strcmp(name, "deeper")) recurse(200);
  if (!strcmp(name, "generated")) generated();
  if (!strcmp(name, "fiber")) fiber();
  if (!strcmp(name, "alternate")) alternate_stack();
  return 0;
}
