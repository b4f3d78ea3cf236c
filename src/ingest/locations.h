// Names each distinct place in the code, once.
#pragma once

#include <tsl/robin_map.h>

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "ingest/code_source.h"
#include "store/rows.h"
#include "symbolize/symbolizer.h"

namespace dwell {

class RecordedKernel;

struct Location {
  LocationId id{};
  // Outermost first. Equal names have equal pointers.
  std::vector<const std::string*> names;
};

// One without inlined calls. It is small enough to be found with one cache miss.
struct NamedLocation {
  LocationId id{};
  const std::string* name = nullptr;
};

// Appends what is new to the batch. A Location is valid until the next call.
class Locations {
 public:
  Locations(DebugSearch search, Batch& batch);
  ~Locations();

  const Location& in_code(const std::shared_ptr<const CodeSource>& source, FileAddress address);
  // No kernel address is stored: it would give away where the kernel lies in memory. `recorded`,
  // which may be null, has offsets for the frames that it could not name.
  const Location& in_kernel(std::string_view function, const RecordedKernel* recorded);
  NamedLocation named(const NamedFrame& frame);
  // A frame that stands for something other than code.
  const Location& labelled(std::string_view label);

  ModuleId module_of(const std::shared_ptr<const CodeSource>& source);
  std::optional<std::string> variable_at(const std::shared_ptr<const CodeSource>& source,
                                         FileAddress address);

  // Call after each batch. Lets go of modules that no process maps any more.
  void end_batch();
  // Call last. Generated code that had no name when it was written, and has one now.
  std::vector<LocationRow> late_names();

 private:
  struct ModuleNames;
  struct PointerHash {
    std::size_t operator()(const void* pointer) const {
      return reinterpret_cast<std::uintptr_t>(pointer) * 0x9e3779b97f4a7c15 >> 32;
    }
  };

  ModuleNames& names_of(const std::shared_ptr<const CodeSource>& source);
  ModuleId module_id(const std::string& path, const std::string& build_id);
  const Location& in_generated_code(ModuleNames& module, FileAddress address);
  void collect_late_names(ModuleNames& module);
  Location add(LocationRow row);

  DebugSearch search_;
  Batch& batch_;
  std::uint32_t count_ = 0;
  std::unordered_set<std::string> names_;
  std::unordered_set<std::string> by_offset_;  // The build ids that have a file_offsets_key().
  std::map<std::string, Location, std::less<>> kernel_, labels_;
  tsl::robin_map<const NamedFrame*, NamedLocation, PointerHash> named_;
  std::map<std::pair<std::string, std::string>, ModuleId> module_ids_;
  std::unordered_map<const CodeSource*, std::unique_ptr<ModuleNames>> modules_;
  ModuleNames* last_module_ = nullptr;
  std::vector<LocationRow> late_names_;
};

// The rows of `frames` for what a symbolizer found.
std::vector<LocationRow::Frame> frame_rows(std::vector<SourceFrame> frames);

// The row of `meta` which says that a module's addresses are offsets in its file, as they are for
// a binary that an import did not find.
inline std::string file_offsets_key(const std::string& build_id) {
  return "file_offsets." + build_id;
}

// How the name of a frame without one begins: "libfoo.so+0x".
std::string unnamed_prefix(std::string_view module_path);

}  // namespace dwell
