#include "read/ctf/library.h"

#include <dlfcn.h>

#include <mutex>
#include <string>

#include "base/error.h"
#include "read/ctf/decoder.h"

namespace dwell::ctf {
namespace {

constexpr const char* kSoname = "libbabeltrace2.so.0";

template <class Pointer>
Pointer present(Pointer pointer) {
  if (pointer != nullptr) return pointer;
  const char* cause = dlerror();
  throw Error(
      std::string("reading CTF needs libbabeltrace2: ") + (cause != nullptr ? cause : kSoname),
      "sudo apt install libbabeltrace2-0, or your distribution's package for it");
}

}  // namespace

Library bt;

void load_library() {
  static std::mutex mutex;
  static bool loaded = false;
  const std::lock_guard lock(mutex);
  if (loaded) return;
  void* handle = present(dlopen(kSoname, RTLD_NOW));
#define DWELL_BT(name) \
  bt.name = reinterpret_cast<decltype(bt.name)>(present(dlsym(handle, "bt_" #name)));
#include "read/ctf/functions.inc"
#undef DWELL_BT
  loaded = true;
}

bool library_reads_ctf2() { return bt.get_maximal_mip_version() >= 1; }

}  // namespace dwell::ctf
