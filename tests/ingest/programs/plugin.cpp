// A library with one exported function, which calls back from within a hidden and an inlined one.
#include <atomic>

namespace {

std::atomic<int> calls;

[[gnu::always_inline]] inline void inlined_in_plugin(void (*callback)()) {
  callback();
  ++calls;
}

[[gnu::noinline]] void hidden_in_plugin(void (*callback)()) {
  inlined_in_plugin(callback);
  ++calls;
}

}  // namespace

extern "C" void PLUGIN_FUNCTION(void (*callback)()) {
  hidden_in_plugin(callback);
  ++calls;
}
