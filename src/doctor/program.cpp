#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <set>

#include "base/error.h"
#include "base/text.h"
#include "binary/mapped_file.h"
#include "binary/places.h"
#include "doctor/advice.h"
#include "doctor/findings.h"
#include "doctor/libraries.h"
#include "doctor/needs.h"
#include "doctor/packages.h"
#include "doctor/paths.h"
#include "os/procfs.h"
#include "record/rootless/access.h"

namespace dwell::doctor {
namespace {

ModuleHealth examine_module(const ElfFile& file, ModuleOrigin origin, const DebugSearch& search) {
  origin.build_id = file.build_id();
  return {.path = origin.path,
          .build_id = origin.build_id,
          .unwinding = survey(file, [&] { return find_debug_file(origin, &file, search); }),
          .names = take_inventory(origin, file, search)};
}

void add_packages_and_advice(ProgramHealth& health, const std::string& root) {
  std::vector<std::string> paths;
  paths.reserve(health.modules.size());
  for (const ModuleHealth& module : health.modules) paths.push_back(module.path);
  std::map<std::string, std::string> owners = owning_packages(root, paths);
  for (ModuleHealth& module : health.modules) {
    module.package = owners[module.path];
    if (module.error.empty() && !module.package.empty() && !module.names.debug_info) {
      module.debug_package = debug_package_of(module.package);
    }
  }
  const std::vector<Note> advice = advise(health.modules, !root.empty());
  health.notes.insert(health.notes.end(), advice.begin(), advice.end());
}

std::string locate(const std::string& name) {
  if (name.find('/') != std::string::npos || open_regular_file(name)) return name;
  const char* folders = std::getenv("PATH");
  for (const std::string_view folder : split(folders != nullptr ? folders : "", ':')) {
    std::string path = join_path(folder, name);
    if (access(path.c_str(), X_OK) == 0) return path;
  }
  return name;
}

void refuse_script(const Fd& fd, const std::string& name) {
  std::string head(256, '\0');
  head.resize(std::max<ssize_t>(pread(fd.get(), head.data(), head.size(), 0), 0));
  if (const std::optional<std::string_view> interpreter = interpreter_of(head)) {
    throw Error(name + " is a script, not a binary", fmt::format("dwell doctor {}", *interpreter));
  }
}

std::optional<Note> about_generated_code(Pid pid) {
  // The process writes its map under the pid that it sees, which is the last of these.
  const std::string status = read_file(proc_path(pid, "status")).value_or("");
  std::string own_pid = std::to_string(raw(pid));
  for (std::string_view ids = trim(status_field(status, "NSpid").value_or("")); !ids.empty();) {
    own_pid = take_word(ids);
  }
  const std::string map = "/tmp/perf-" + own_pid + ".map";
  if (open_regular_file(proc_path(pid, "root" + map))) return std::nullopt;
  return Note{"It has generated code, but no " + map + " to name it.",
              "for Node: node --perf-basic-prof\n"
              "for Java: java -XX:+PreserveFramePointer, then jcmd PID Compiler.perfmap"};
}

std::vector<MapsLine> code_mappings(Pid pid) {
  rootless::require_inspectable(pid);
  std::optional<std::vector<MapsLine>> lines = maps_of(pid);
  if (!lines)
    throw Error(fmt::format("there is no process {}", raw(pid)), "pgrep -a NAME, to find its pid");
  std::erase_if(*lines,
                [](const MapsLine& line) { return !line.executable || line.path == "[vsyscall]"; });
  if (lines->empty()) {
    throw Error(
        fmt::format("process {} runs no program: it is a kernel thread, or has exited", raw(pid)));
  }
  return *lines;
}

}  // namespace

ProgramHealth examine_binary(const std::string& name, const DebugSearch& search) {
  const std::string path = real_path(locate(name));
  Fd fd = open_regular_file(path);
  if (!fd) {
    const std::string cause = errno_text(errno);
    const bool is_number = parse_integer<int>(name).has_value();
    throw Error(fmt::format("cannot read {}: {}", name, cause),
                is_number ? "dwell doctor -p " + name : "give the path of a program or a library");
  }
  refuse_script(fd, name);

  ProgramHealth health;
  for (const Library& library : with_libraries({path, ElfFile::open(std::move(fd), path)})) {
    health.modules.push_back(library.file ? examine_module(*library.file, {library.path}, search)
                                          : ModuleHealth{library.path, "it was not found"});
  }
  add_packages_and_advice(health, "");
  return health;
}

ProgramHealth examine_process(Pid pid, const DebugSearch& search) {
  const std::vector<MapsLine> mappings = code_mappings(pid);
  const std::shared_ptr<const Fd> root = foreign_root_of(pid);
  ProgramHealth health;
  bool generates_code = false;
  std::set<std::pair<std::uint64_t, std::uint64_t>> seen;
  for (const MapsLine& line : mappings) {
    if (line.inode == 0 && line.path != "[vdso]") {
      generates_code = true;
    } else if (seen.emplace(line.device, line.inode).second) {
      const std::string path(without_deleted_mark(line.path));
      try {
        health.modules.push_back(
            examine_module(*open_mapped_elf(pid, line), {path, "", root}, search));
      } catch (const Error& error) {
        health.modules.push_back({path, error.what()});
      }
    }
  }
  if (const std::optional<Obstacle> obstacle = rootless::stack_obstacle(pid)) {
    health.notes.push_back(
        {"Its waiting stacks cannot be read: " + obstacle->cause + ".", obstacle->remedy});
  }
  if (const auto note = generates_code ? about_generated_code(pid) : std::nullopt) {
    health.notes.push_back(*note);
  }
  add_packages_and_advice(health, root ? proc_path(pid, "root") : "");
  return health;
}

}  // namespace dwell::doctor
