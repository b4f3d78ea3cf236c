// Sleeps below inlined calls of each kind whose name must be put together from its scopes.
#include <time.h>

namespace nap {

volatile int count;

__attribute__((noinline)) void sleep(long nanoseconds) {
  const timespec length{0, nanoseconds};
  nanosleep(&length, nullptr);
  count = count + 1;
}

namespace {

struct Local {
  __attribute__((always_inline)) static void inner(int round) { sleep(20000000 + round); }
};

}  // namespace

template <class Round>
struct Bed {
  __attribute__((always_inline)) void middle(Round rounds) const {
    for (Round round = 0; round < rounds; ++round) Local::inner(round);
  }
};

template <class Round>
__attribute__((noinline)) Round outer(const Bed<Round>& bed, Round rounds) {
  bed.middle(rounds);
  return count;
}

}  // namespace nap

int main(int argc, char** /*argv*/) { return nap::outer(nap::Bed<int>(), argc) == argc ? 0 : 1; }
