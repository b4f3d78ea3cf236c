#include "ingest/modules.h"

#include <algorithm>
#include <cerrno>
#include <csignal>

#include "binary/mapped_file.h"

namespace dwell {
namespace {

// A build runs its compiler again and again, and should not have it parsed each time.
constexpr unsigned kIdleRounds = 30;
constexpr std::size_t kMostIdleModules = 128;

}  // namespace

Module::Module(std::shared_ptr<const CodeSource> source, std::vector<std::string> debug_directories)
    : source_(std::move(source)),
      debug_directories_(std::move(debug_directories)),
      generated_(source_->jit.has_value()) {}

Module::Module(std::function<CodeSource()> open, std::vector<std::string> debug_directories,
               bool generated)
    : open_(std::move(open)),
      debug_directories_(std::move(debug_directories)),
      generated_(generated) {}

const std::shared_ptr<const CodeSource>& Module::source() {
  if (!source_) source_ = std::make_shared<const CodeSource>(open_());
  return source_;
}

void Module::load() {
  loaded_ = true;
  elf_ = source()->read_elf();
  if (!elf_) return;
  for (const LoadSegment& segment : load_segments(*elf_)) {
    if (segment.executable) code_.push_back(segment);
    if (segment.writable) variables_.push_back(segment);
  }
  rules_ = std::make_unique<RuleTable>(*elf_, [this] {
    ModuleOrigin origin = source_->origin;
    origin.build_id = elf_->build_id();
    // Events would be lost while a server is asked.
    return find_debug_file(origin, elf_.get(), {debug_directories_, /*debuginfod=*/false});
  });
}

Code Module::code(ProcessAddress start, std::uint64_t size, FileOffset offset) {
  if (is_generated()) return {};
  if (!loaded_) load();
  ++uses_;
  const std::uint64_t file_start = raw(start) - raw(offset);
  // lld's mappings begin within the segment before, so the first byte would mislead.
  for (const LoadSegment& segment : code_) {
    if (segment.offset < raw(offset) + size && raw(offset) < segment.offset + segment.size) {
      return {rules_.get(), file_start + segment.offset - segment.address};
    }
  }
  return {nullptr, file_start};
}

bool Module::has_variable_at(FileAddress address) const {
  return std::any_of(variables_.begin(), variables_.end(), [&](const LoadSegment& segment) {
    return raw(address) - segment.address < segment.size;
  });
}

Modules::Modules(std::vector<std::string> debug_directories)
    : debug_directories_(std::move(debug_directories)) {}

bool Modules::still_valid(const Entry& entry) {
  if (!entry.module || !entry.module->source()->file.intact()) return false;
  return !entry.copied_from || kill(raw(*entry.copied_from), 0) == 0 || errno != ESRCH;
}

std::shared_ptr<Module> Modules::of_file(const Mapping& mapping, std::span<const Pid> lineage,
                                         std::optional<Nanos> mapped_at) {
  const std::string path(without_deleted_mark(mapping.path));
  const bool is_vdso = mapping.inode == 0;
  // A 32-bit process has a vDSO of its own.
  const std::uint64_t inode = is_vdso ? raw(mapping.start) <= UINT32_MAX : mapping.inode;
  Entry& entry = entries_[{mapping.device, inode, path}];
  entry.idle_rounds = 0;
  if (still_valid(entry)) return entry.module;

  const MapsLine line{.start = mapping.start,
                      .size = mapping.size,
                      .offset = mapping.offset,
                      .device = mapping.device,
                      .inode = mapping.inode,
                      .path = path};
  MappedImage image;
  Pid through = mapping.pid;
  for (auto pid = lineage.begin(); pid != lineage.end() && !image.file; ++pid) {
    through = *pid;
    image = open_mapped_image(through, line);
  }
  HeldFile file(std::move(image.file));
  // A program can end, and another be written under its inode number, before we get here.
  if (!image.is_copy && mapped_at && file.newer_than(*mapped_at)) file = {};
  if (!file && entry.module && !entry.module->source()->file) return entry.module;

  entry.copied_from = image.is_copy && !is_vdso ? std::optional(through) : std::nullopt;
  ModuleOrigin origin{.path = path, .root = is_vdso ? nullptr : foreign_root_of(through)};
  entry.module = std::make_shared<Module>(
      std::make_shared<const CodeSource>(CodeSource{std::move(origin), std::move(file)}),
      debug_directories_);
  return entry.module;
}

std::shared_ptr<Module> Modules::of_generated_code(Pid pid, Nanos born) {
  CodeSource source{.origin = {.path = "[jit]"}, .jit = JitMapFinder(pid, born)};
  return std::make_shared<Module>(std::make_shared<const CodeSource>(std::move(source)),
                                  std::vector<std::string>{});
}

void Modules::close_unused() {
  std::vector<unsigned> idle;
  for (auto& [key, entry] : entries_) {
    entry.idle_rounds = entry.module.use_count() == 1 ? entry.idle_rounds + 1 : 0;
    if (entry.idle_rounds > 0) idle.push_back(entry.idle_rounds);
  }
  unsigned limit = kIdleRounds;
  if (idle.size() > kMostIdleModules) {
    std::nth_element(idle.begin(), idle.begin() + kMostIdleModules, idle.end());
    limit = std::min(limit, idle[kMostIdleModules]);
  }
  std::erase_if(entries_, [&](const auto& item) { return item.second.idle_rounds >= limit; });
}

}  // namespace dwell
