// The binaries that an imported file names. Each is looked for when a stack first reaches it.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <tuple>

#include "binary/binary_finder.h"
#include "ingest/modules.h"
#include "model/events.h"

namespace dwell {

class RecordedModules {
 public:
  explicit RecordedModules(BinarySearch search);

  // A row of `meta`. These come before the mappings.
  void note(std::string_view key, std::string_view value);
  // The release of the file's kernel; empty if it does not say.
  const std::string& release() const { return release_; }
  // As far as the kernel's release and the host's name tell.
  bool is_from_this_machine() const;

  static bool is_generated_code(const Mapping& mapping);
  std::shared_ptr<Module> of_file(const Mapping& mapping);
  std::shared_ptr<Module> of_generated_code(Pid pid) const;

  // The binaries that stacks reached and that were not found.
  std::optional<Loss> missing() const;

 private:
  CodeSource open(const WantedBinary& wanted, bool is_own_vdso) const;

  BinaryFinder finder_;
  std::string release_, hostname_;
  // By path, build id and inode.
  std::map<std::tuple<std::string, std::string, std::uint64_t>, std::shared_ptr<Module>> modules_;
};

}  // namespace dwell
