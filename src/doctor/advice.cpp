#include "doctor/advice.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>

#include "binary/places.h"

namespace dwell::doctor {
namespace {

using Modules = std::vector<const ModuleHealth*>;

// The vDSO is left out: it comes with the kernel, and nothing can be done about it.
Modules select(const std::vector<ModuleHealth>& modules,
               const std::function<bool(const ModuleHealth&)>& wanted) {
  Modules chosen;
  for (const ModuleHealth& module : modules) {
    if (module.error.empty() && module.path != "[vdso]" && wanted(module))
      chosen.push_back(&module);
  }
  return chosen;
}

// "a, b, c and 4 more"
std::string listed(const Modules& modules) {
  constexpr std::size_t kMostNamed = 3;
  std::string text;
  for (std::size_t i = 0; i < modules.size(); ++i) {
    const bool is_last = i + 1 == modules.size();
    if (i == kMostNamed && !is_last) return fmt::format("{} and {} more", text, modules.size() - i);
    if (i > 0) text += is_last ? " and " : ", ";
    text += name_of(modules[i]->path);
  }
  return text;
}

// The ways to get debug files for the modules, a line for each.
std::string sources_of_debug_files(const Modules& modules, bool in_container) {
  std::vector<std::string_view> packages;
  std::string names;
  bool any_unpackaged = false;
  for (const ModuleHealth* module : modules) {
    const std::string& package = module->debug_package;
    any_unpackaged |= package.empty();
    if (package.empty() || std::count(packages.begin(), packages.end(), package) > 0) continue;
    packages.push_back(package);
    names += " " + package;
  }
  std::string remedy;
  if (!packages.empty()) {
    remedy = (in_container ? "in its container: apt install" : "sudo apt install") + names + "\n";
    if (names.find("-dbgsym") != std::string::npos) {
      remedy +=
          "if apt has no -dbgsym packages, add your distribution's debug archive (Debian's is "
          "debian-debug)\n";
    }
    remedy += "or set DEBUGINFOD_URLS to your distribution's debuginfod server\n";
  }
  if (any_unpackaged) {
    remedy +=
        "for your own builds: compile with -g, and give --debug-dir the unstripped or debug "
        "files\n";
  }
  if (!remedy.empty()) remedy.pop_back();
  return remedy;
}

}  // namespace

std::vector<Note> advise(const std::vector<ModuleHealth>& modules, bool in_container) {
  std::vector<Note> notes;
  for (const ModuleHealth& module : modules) {
    if (!module.error.empty())
      notes.push_back({fmt::format("{} was not examined: {}.", module.path, module.error)});
  }
  const auto add = [&](const Modules& chosen, std::string_view before, std::string_view after,
                       const std::string& remedy) {
    if (!chosen.empty())
      notes.push_back({fmt::format("{}{}{}", before, listed(chosen), after), remedy});
  };

  add(select(modules,
             [](const ModuleHealth& module) { return module.unwinding.rules == Share::unknown; }),
      "Stacks cannot be recorded in ", ": dwell unwinds only x86-64 code.", "");
  add(select(modules,
             [](const ModuleHealth& module) {
               const Share rules = module.unwinding.rules;
               return (rules == Share::none || rules == Share::some) &&
                      module.unwinding.frame_pointers != Share::most;
             }),
      "Unwind tables are missing from code in ",
      ". dwell reads the instructions there instead, and a few stacks may be cut.",
      "compile with -fasynchronous-unwind-tables, or supply a debug file that has .debug_frame");

  const Modules unnamed = select(modules, [](const ModuleHealth& module) {
    return module.names.symbols < SymbolCoverage::mini;
  });
  add(unnamed, "Functions that are not exported will have no names in ", ".",
      sources_of_debug_files(unnamed, in_container));
  const Modules without_lines = select(modules, [](const ModuleHealth& module) {
    return module.names.symbols >= SymbolCoverage::mini && !module.names.debug_info;
  });
  add(without_lines, "Without debug information, inlined calls will not show in ", ".",
      sources_of_debug_files(without_lines, in_container));
  return notes;
}

}  // namespace dwell::doctor
