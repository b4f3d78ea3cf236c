// plugin_host ACTION [LIBRARY FUNCTION]...
// Loads each library in turn, does the action from within its function, and unloads it.
//   work  uses 30 ms of CPU time
//   wait  prints "ready" and waits on a global lock until it is killed
#include <dlfcn.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdint>
#include <cstdio>
#include <ctime>
#include <string_view>

namespace {
std::uint32_t hidden_lock;
}  // namespace

extern "C" [[gnu::noinline]] void work_in_host() {
  const std::clock_t end = std::clock() + 30 * CLOCKS_PER_SEC / 1000;
  while (std::clock() < end) {
    for (int i = 0; i < 100'000; ++i) asm volatile("");
  }
}

extern "C" [[gnu::noinline]] void wait_in_host() {
  std::puts("ready");
  std::fflush(stdout);
  while (hidden_lock == 0) syscall(SYS_futex, &hidden_lock, FUTEX_WAIT_PRIVATE, 0, nullptr);
}

int main(int argc, char** argv) {
  if (argc < 2) return 2;
  void (*action)() = std::string_view(argv[1]) == "wait" ? wait_in_host : work_in_host;
  for (int i = 2; i + 1 < argc; i += 2) {
    void* library = dlopen(argv[i], RTLD_NOW);
    void* function = library != nullptr ? dlsym(library, argv[i + 1]) : nullptr;
    if (function == nullptr) {
      std::fprintf(stderr, "%s\n", dlerror());
      return 1;
    }
    std::printf("%s %ju\n", argv[i + 1], reinterpret_cast<std::uintmax_t>(function));
    reinterpret_cast<void (*)(void (*)())>(function)(action);
    dlclose(library);
  }
  return 0;
}
