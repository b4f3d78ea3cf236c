#include "ingest/locations.h"

#include <fmt/core.h>
#include <tsl/robin_map.h>

#include "base/messages.h"
#include "base/spread_hash.h"
#include "ingest/recorded_kernel.h"
#include "model/frame_names.h"
#include "unwind/cfi_section.h"

namespace dwell {
namespace {

std::string name_of(const NamedFrame& frame) {
  if (!frame.name.empty()) return frame.name;
  const std::string file = frame.module.substr(frame.module.rfind('/') + 1);
  if (file.empty()) return "[unknown]";
  if (frame.address) return fmt::format("{}{:x}", unnamed_prefix(file), raw(*frame.address));
  return file.starts_with('[') ? file : "[" + file + "]";
}

}  // namespace

struct Locations::ModuleNames {
  std::shared_ptr<const CodeSource> source;
  ModuleId id{};
  tsl::robin_map<FileAddress, Location, SpreadHash> known;
  std::unique_ptr<ModuleSymbolizer> symbolizer;  // Null if the file cannot be read.

  // Opened for the first address without a name.
  std::unique_ptr<ElfFile> rules_file;
  std::optional<CfiSection> rules;

  std::unique_ptr<JitMap> jit_map;
  bool jit_map_current = false;
  std::vector<std::pair<LocationId, FileAddress>> unnamed;

  void open_jit_map() {
    Fd file = source->jit->open();
    if (file) jit_map = std::make_unique<JitMap>(std::move(file), source->jit->path());
  }

  // Unwind rules survive stripping, and tell which addresses make up one function.
  FileAddress function_start(FileAddress address) {
    if (symbolizer && !rules_file) {
      rules_file = source->read_elf();
      const auto section = rules_file ? rules_file->eh_frame() : std::nullopt;
      if (section) rules.emplace(*section, CfiFormat::eh_frame);
    }
    const CfiSection::Function* function = rules ? rules->function_at(address) : nullptr;
    return function != nullptr ? FileAddress{function->start} : address;
  }

  std::string unnamed_frame(FileAddress address) {
    return fmt::format("{}{:x}", unnamed_prefix(source->origin.path), raw(function_start(address)));
  }
};

std::vector<LocationRow::Frame> frame_rows(std::vector<SourceFrame> frames) {
  std::vector<LocationRow::Frame> rows;
  rows.reserve(frames.size());
  for (SourceFrame& frame : frames) {
    rows.push_back({std::move(frame.function), std::move(frame.file), frame.line});
  }
  return rows;
}

std::string unnamed_prefix(std::string_view module_path) {
  return std::string(module_path.substr(module_path.rfind('/') + 1)) + "+0x";
}

Locations::Locations(DebugSearch search, Batch& batch)
    : search_(std::move(search)), batch_(batch) {}
Locations::~Locations() = default;

Location Locations::add(LocationRow row) {
  Location location{.id = LocationId{++count_}};
  for (const LocationRow::Frame& frame : row.frames) {
    location.names.push_back(&*names_.insert(frame.name).first);
  }
  row.id = location.id;
  batch_.locations.push_back(std::move(row));
  return location;
}

ModuleId Locations::module_id(const std::string& path, const std::string& build_id) {
  const auto [entry, is_new] =
      module_ids_.try_emplace({path, build_id}, static_cast<ModuleId>(module_ids_.size() + 1));
  if (is_new) batch_.modules.push_back({entry->second, path, build_id});
  return entry->second;
}

Locations::ModuleNames& Locations::names_of(const std::shared_ptr<const CodeSource>& source) {
  if (last_module_ != nullptr && last_module_->source == source) return *last_module_;
  std::unique_ptr<ModuleNames>& module = modules_[source.get()];
  if (module) return *(last_module_ = module.get());
  module = std::make_unique<ModuleNames>();
  module->source = source;
  ModuleOrigin origin = source->origin;
  if (std::unique_ptr<ElfFile> elf = source->read_elf()) {
    origin.build_id = elf->build_id();
    module->symbolizer = std::make_unique<ModuleSymbolizer>(origin, std::move(elf), search_);
  }
  if (source->missing && !origin.build_id.empty() && by_offset_.insert(origin.build_id).second) {
    batch_.meta.push_back({file_offsets_key(origin.build_id), origin.path});
  }
  module->id = module_id(origin.path, origin.build_id);
  return *module;
}

ModuleId Locations::module_of(const std::shared_ptr<const CodeSource>& source) {
  return names_of(source).id;
}

const Location& Locations::in_code(const std::shared_ptr<const CodeSource>& source,
                                   FileAddress address) {
  ModuleNames& module = names_of(source);
  if (source->jit) return in_generated_code(module, address);
  const auto [entry, is_new] = module.known.try_emplace(address);
  if (is_new) {
    LocationRow row{.module = module.id, .address = address};
    if (module.symbolizer) row.frames = frame_rows(module.symbolizer->frames_at(address));
    if (row.frames.empty()) row.frames.push_back({module.unnamed_frame(address)});
    entry.value() = add(std::move(row));
  }
  return entry->second;
}

// A JIT reuses its memory, so the name is looked up each time.
const Location& Locations::in_generated_code(ModuleNames& module, FileAddress address) {
  if (!std::exchange(module.jit_map_current, true)) {
    if (!module.jit_map) module.open_jit_map();
    if (module.jit_map) module.jit_map->refresh();
  }
  const std::string_view name =
      module.jit_map ? module.jit_map->function_at(ProcessAddress{raw(address)}) : "";
  const auto [entry, is_new] = module.known.try_emplace(address);
  if (is_new || (!name.empty() && name != *entry->second.names.front())) {
    const std::string text = name.empty() ? module.unnamed_frame(address) : std::string(name);
    entry.value() = add({.module = module.id, .address = address, .frames = {{text}}});
    if (name.empty()) module.unnamed.emplace_back(entry->second.id, address);
  }
  return entry->second;
}

const Location& Locations::in_kernel(std::string_view function, const RecordedKernel* recorded) {
  if (const auto found = kernel_.find(function); found != kernel_.end()) return found->second;
  const std::string name = std::string(function).append(frame_names::kKernelSuffix);
  const KernelPlace* place = recorded != nullptr ? recorded->place_of(function) : nullptr;
  Location location = place != nullptr
                          ? add({.module = module_id(place->module, place->build_id),
                                 .address = place->offset,
                                 .frames = {{name}}})
                          : add({.module = module_id("[kernel]", ""), .frames = {{name}}});
  return kernel_.emplace(function, std::move(location)).first->second;
}

NamedLocation Locations::named(const NamedFrame& frame) {
  if (const auto known = named_.find(&frame); known != named_.end()) return known->second;
  LocationRow row{.frames = {{name_of(frame), frame.file, frame.line}}};
  if (frame.kernel) {
    row.module = module_id("[kernel]", "");
    row.frames[0].name += frame_names::kKernelSuffix;
  } else {
    if (!frame.module.empty()) row.module = module_id(frame.module, frame.build_id);
    row.address = frame.address;
  }
  const Location location = add(std::move(row));
  return named_[&frame] = {location.id, location.names.front()};
}

const Location& Locations::labelled(std::string_view label) {
  if (const auto found = labels_.find(label); found != labels_.end()) return found->second;
  return labels_.emplace(label, add({.frames = {{std::string(label)}}})).first->second;
}

std::optional<std::string> Locations::variable_at(const std::shared_ptr<const CodeSource>& source,
                                                  FileAddress address) {
  const ModuleNames& module = names_of(source);
  return module.symbolizer ? module.symbolizer->variable_at(address) : std::nullopt;
}

void Locations::collect_late_names(ModuleNames& module) {
  if (module.unnamed.empty()) return;
  // Afresh, since Java writes the whole file anew each time.
  module.open_jit_map();
  if (!module.jit_map) {
    warn("frames in generated code lack names, since their process wrote no /tmp/perf-PID.map",
         "node --perf-basic-prof\n"
         "java -XX:+PreserveFramePointer -XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit\n"
         "jcmd PID Compiler.perfmap, before the recording ends");
    return;
  }
  module.jit_map->refresh();
  for (const auto& [id, address] : module.unnamed) {
    const std::string_view name = module.jit_map->function_at(ProcessAddress{raw(address)});
    if (!name.empty()) late_names_.push_back({.id = id, .frames = {{std::string(name)}}});
  }
}

void Locations::end_batch() {
  last_module_ = nullptr;
  for (auto at = modules_.begin(); at != modules_.end();) {
    ModuleNames& module = *at->second;
    module.jit_map_current = false;
    // Once we hold the last reference, nobody can get another.
    const bool unused = module.source.use_count() == 1;
    if (unused) collect_late_names(module);
    at = unused ? modules_.erase(at) : std::next(at);
  }
}

std::vector<LocationRow> Locations::late_names() {
  for (const auto& entry : modules_) collect_late_names(*entry.second);
  last_module_ = nullptr;
  modules_.clear();
  return std::move(late_names_);
}

}  // namespace dwell
