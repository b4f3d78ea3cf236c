// What `dwell doctor` finds out about a machine, a binary or a process.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "binary/debug_files.h"
#include "record/recorder.h"
#include "symbolize/inventory.h"
#include "unwind/survey.h"

namespace dwell::doctor {

// A finding that may leave the user something to do.
struct Note {
  std::string text;
  std::string remedy;  // A line for each way forward; may be empty.
};

struct BackendHealth {
  std::string_view name;
  std::string_view blind_to;
  std::optional<Obstacle> obstacle;
};

struct MachineHealth {
  std::string kernel;
  std::optional<int> perf_event_paranoid;
  std::optional<int> ptrace_scope;  // Unset without Yama.
  bool kernel_symbols = false;
  std::vector<BackendHealth> backends;  // The best first.
  std::vector<Note> notes;
};

struct ModuleHealth {
  std::string path;
  std::string error;  // If not empty, why the file could not be examined.
  std::string build_id;
  Survey unwinding;
  Inventory names;
  std::string package;        // The Debian package that owns it, if any...
  std::string debug_package;  // ...and the one to install, if it lacks debug information.
};

struct ProgramHealth {
  std::vector<ModuleHealth> modules;  // The program first.
  std::vector<Note> notes;
};

// As the present user. It tries the kernel's features on dwell's own processes only.
MachineHealth examine_machine();

// The binary, which may be named as a shell would find it, and the libraries that it needs. Nothing
// is run. Throws Error.
ProgramHealth examine_binary(const std::string& name, const DebugSearch& search);

// Every file that the process has mapped as code. Throws Error.
ProgramHealth examine_process(Pid pid, const DebugSearch& search);

}  // namespace dwell::doctor
