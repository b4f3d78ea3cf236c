#include "ingest/recorded_modules.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/utsname.h>

#include <algorithm>

#include "base/text.h"
#include "binary/mapped_file.h"
#include "binary/memory_image.h"
#include "binary/places.h"
#include "os/machine.h"

namespace dwell {

RecordedModules::RecordedModules(BinarySearch search) : finder_(std::move(search)) {
  allow_many_open_files();  // They stay open: nothing says that a process will not come again.
}

void RecordedModules::note(std::string_view key, std::string_view value) {
  if (key == "kernel") release_ = value;
  if (key == "hostname") hostname_ = value;
}

bool RecordedModules::is_from_this_machine() const {
  utsname own{};
  return uname(&own) == 0 && release_ == own.release &&
         (hostname_.empty() || hostname_ == own.nodename);
}

// The first kind of perf's mapping records has no inode to tell by.
bool RecordedModules::is_generated_code(const Mapping& mapping) {
  if (!mapping.build_id.empty()) return false;
  for (const char* start : {"[heap", "[stack", "[anon", "/dev/zero", "/anon_hugepage", "/memfd:"}) {
    if (mapping.path.starts_with(start)) return true;
  }
  return mapping.path.empty();
}

CodeSource RecordedModules::open(const WantedBinary& wanted, bool is_own_vdso) const {
  BinaryFinder::Found found = finder_.find(wanted);
  if (is_own_vdso) found.file = copy_own_vdso();
  const bool missing = !found.file;
  return {.origin = {wanted.path, wanted.build_id, std::move(found.root)},
          .file = HeldFile(std::move(found.file)),
          .missing = missing};
}

std::shared_ptr<Module> RecordedModules::of_file(const Mapping& mapping) {
  const bool has_id = !mapping.build_id.empty();
  // Each process's vDSO is the kernel's own, in one of two widths.
  const bool is_own_vdso = !has_id && mapping.path == "[vdso]" && raw(mapping.start) > UINT32_MAX &&
                           is_from_this_machine();
  const WantedBinary wanted{std::string(without_deleted_mark(mapping.path)),
                            std::string(mapping.build_id), has_id ? 0 : mapping.inode};
  std::shared_ptr<Module>& module =
      modules_[{wanted.path, wanted.build_id, is_own_vdso ? 1 : wanted.inode}];
  if (!module) {
    module = std::make_shared<Module>([=, this] { return open(wanted, is_own_vdso); },
                                      finder_.debug().directories);
  }
  return module;
}

std::shared_ptr<Module> RecordedModules::of_generated_code(Pid pid) const {
  constexpr int kFlags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
  const auto find_map = [pid, this] {
    for (const std::shared_ptr<const Fd>& root : finder_.roots()) {
      JitMapFinder map(Fd(openat(root->get(), "tmp", kFlags)), pid);
      if (map.open()) return map;
    }
    return JitMapFinder(is_from_this_machine() ? Fd(::open("/tmp", kFlags & ~O_NOFOLLOW)) : Fd(),
                        pid);
  };
  return std::make_shared<Module>(
      [find_map] { return CodeSource{.origin = {.path = "[jit]"}, .jit = find_map()}; },
      std::vector<std::string>{}, /*generated=*/true);
}

std::optional<Loss> RecordedModules::missing() const {
  constexpr std::size_t kMostListed = 6;
  std::vector<Module*> absent;
  for (const auto& [key, module] : modules_) {
    // There is no file behind the likes of [vectors] and [uprobes].
    const std::string& path = std::get<0>(key);
    if (path.starts_with('[') && path != "[vdso]") continue;
    if (module->uses() > 0 && module->source()->missing) absent.push_back(module.get());
  }
  if (absent.empty()) return std::nullopt;
  std::ranges::stable_sort(absent, std::greater{}, &Module::uses);
  std::string list;
  for (Module* module : std::span(absent).first(std::min(absent.size(), kMostListed))) {
    list += (list.empty() ? "" : ", ") + valid_utf8(name_of(module->source()->origin.path));
  }
  if (absent.size() > kMostListed) list += fmt::format(" and {} more", absent.size() - kMostListed);
  return Loss{fmt::format("binaries that were not found, so their frames lack names ({})", list),
              absent.size(),
              "give --sysroot or --debug-dir, or unpack the output of perf archive into ~/.debug"};
}

}  // namespace dwell
