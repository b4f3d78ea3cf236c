// libbabeltrace2, loaded on first use: with GLib it would slow the start of every command.
#pragma once

#include <babeltrace2/babeltrace.h>

namespace dwell::ctf {

struct Library {
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a name.
#define DWELL_BT(name) decltype(&::bt_##name) name = nullptr;
#include "read/ctf/functions.inc"
#undef DWELL_BT
};

// Filled by load_library().
extern Library bt;

}  // namespace dwell::ctf
