#include "binary/debug_files.h"

#include <elfutils/libdwelf.h>

#include <optional>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "binary/debuginfod.h"
#include "binary/decompress.h"
#include "binary/places.h"

namespace dwell {
namespace {

constexpr std::string_view kSystemFolder = "/usr/lib/debug";

struct DebugLink {
  std::string name;
  std::uint32_t checksum = 0;
};

std::optional<DebugLink> debug_link_of(const ElfFile* binary) {
  GElf_Word checksum = 0;
  const char* name =
      binary != nullptr ? dwelf_elf_gnu_debuglink(binary->handle(), &checksum) : nullptr;
  if (name == nullptr) return std::nullopt;
  return DebugLink{name_of(name), checksum};
}

std::vector<FilePlace> build_id_places(const ModuleOrigin& origin, const std::string& id,
                                       const DebugSearch& search) {
  std::vector<FilePlace> places;
  if (!is_build_id(id)) return places;
  const std::string path = ".build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug";
  for (const std::string& folder : search.directories) places.push_back({join_path(folder, path)});
  add_in_both_roots(places, origin, join_path(kSystemFolder, path));
  return places;
}

std::vector<FilePlace> download(const std::string& id, const std::string& label,
                                const DebugSearch& search) {
  const auto path =
      search.debuginfod && is_build_id(id) ? fetch_debug_file(id, label) : std::nullopt;
  return path ? std::vector<FilePlace>{{*path}} : std::vector<FilePlace>{};
}

// Where GDB looks for the name in .gnu_debuglink.
std::vector<FilePlace> link_places(const ModuleOrigin& origin, const DebugLink& link) {
  const std::string folder = folder_of(module_path(origin));
  std::vector<FilePlace> places;
  for (const std::string& in : {folder, folder + "/.debug", std::string(kSystemFolder) + folder}) {
    const std::string path = join_path(in, link.name);
    if (path != module_path(origin)) add_in_both_roots(places, origin, path);
  }
  return places;
}

// Keeps the most useful of the files that belong to a module.
class Choice {
 public:
  Choice(const ModuleOrigin& origin, const ElfFile* binary)
      : module_(module_path(origin)),
        id_(origin.build_id.empty() && binary != nullptr ? binary->build_id() : origin.build_id),
        link_(debug_link_of(binary)),
        worth_(binary != nullptr ? std::min(worth_of(*binary), Worth::symbols) : Worth::nothing) {}

  const std::string& build_id() const { return id_; }
  const std::optional<DebugLink>& link() const { return link_; }

  // Returns whether the search is over.
  bool consider(const std::vector<FilePlace>& places) {
    for (const FilePlace& place : places) {
      std::unique_ptr<ElfFile> file = open_elf_at(place);
      if (!file || !belongs(*file) || worth_of(*file) <= worth_) continue;
      worth_ = worth_of(*file);
      best_ = std::move(file);
      if (worth_ == Worth::dwarf) return true;
    }
    return false;
  }

  // A store of debug files holds many builds under one name, so a refusal is news only if the
  // right file is not there too.
  std::unique_ptr<ElfFile> finish() {
    if (worth_ != Worth::dwarf && !refusal_.empty()) {
      warn(refusal_, "pass --debug-dir with the debug file of this very build");
    }
    return std::move(best_);
  }

 private:
  enum class Worth : std::uint8_t { nothing, exports, symbols, dwarf };

  static Worth worth_of(const ElfFile& file) {
    if (file.has_section(".debug_info")) return Worth::dwarf;
    return file.has_section(".symtab") ? Worth::symbols : Worth::exports;
  }

  // The build id decides where both have one: dwz changes a debug file's checksum, not its id.
  bool belongs(const ElfFile& file) {
    std::string reason;
    if (!id_.empty() && !file.build_id().empty()) {
      if (file.build_id() == id_) return true;
      reason = "its build id is " + file.build_id() + ", not " + id_;
    } else if (link_) {
      if (file.checksum() == link_->checksum) return true;
      reason = "its checksum is not the one in .gnu_debuglink";
    } else {
      reason = "without a build id in both, they cannot be matched";
    }
    if (refusal_.empty()) refusal_ = "refused " + file.name() + " for " + module_ + ": " + reason;
    return false;
  }

  std::string module_;
  std::string id_;
  std::optional<DebugLink> link_;
  Worth worth_;
  std::unique_ptr<ElfFile> best_;
  std::string refusal_;
};

struct SupplementLink {
  std::string path;
  std::string id;
};

// From .gnu_debugaltlink, or DWARF 5's .debug_sup. In a supplementary file the path is empty.
std::optional<SupplementLink> supplement_link_of(const ElfFile& file) {
  const auto gnu = file.section(".gnu_debugaltlink");
  const auto section = gnu ? gnu : file.section(".debug_sup");
  if (!section) return std::nullopt;
  ByteCursor cursor(section->bytes);
  if (!gnu) cursor.take(3);  // The version, and whether this is the supplementary file.
  SupplementLink link{.path = std::string(cursor.c_string())};
  link.id = to_hex(cursor.take(gnu ? cursor.remaining() : cursor.uleb128()));
  if (cursor.ok()) return link;
  file.report_damage();
  return std::nullopt;
}

}  // namespace

std::unique_ptr<ElfFile> find_debug_file(const ModuleOrigin& origin, const ElfFile* binary,
                                         const DebugSearch& search) {
  Choice choice(origin, binary);
  const std::string& id = choice.build_id();
  const std::optional<DebugLink>& link = choice.link();
  const std::string name = name_of(module_path(origin));
  // From the cheapest to the dearest. The last by name can only explain why nothing was found.
  const bool found = choice.consider(build_id_places(origin, id, search)) ||
                     (link && choice.consider(link_places(origin, *link))) ||
                     choice.consider(places_with_build_id(search, id)) ||
                     (link && choice.consider(places_named(search, link->name))) ||
                     choice.consider(places_named(search, name + ".debug")) ||
                     choice.consider(places_named(search, name));
  if (!found) choice.consider(download(id, name, search));
  return choice.finish();
}

std::unique_ptr<ElfFile> find_supplementary_file(const ModuleOrigin& origin,
                                                 const ElfFile& debug_file,
                                                 const DebugSearch& search) {
  const std::optional<SupplementLink> link = supplement_link_of(debug_file);
  if (!link || link->path.empty()) return nullptr;
  std::unique_ptr<ElfFile> found;
  const auto consider = [&](const std::vector<FilePlace>& places) {
    for (const FilePlace& place : places) {
      found = open_elf_at(place);
      if (!found) continue;
      const std::optional<SupplementLink> own = supplement_link_of(*found);
      if ((own && own->path.empty() ? own->id : found->build_id()) == link->id) return true;
    }
    return false;
  };
  std::vector<FilePlace> near = build_id_places(origin, link->id, search);
  add_in_both_roots(near, origin, join_path(folder_of(debug_file.name()), link->path));
  if (consider(near) || consider(places_with_build_id(search, link->id)) ||
      consider(places_named(search, name_of(link->path))) ||
      consider(download(link->id, name_of(link->path), search))) {
    return found;
  }
  warn("cannot find " + link->path + " with build id " + link->id +
           ", so some inlined frames are missing",
       "pass --debug-dir with the folder that holds this dwz file");
  return nullptr;
}

std::unique_ptr<ElfFile> open_mini_debug_info(const ElfFile& binary) {
  const auto section = binary.section(".gnu_debugdata");
  if (!section) return nullptr;
  try {
    return ElfFile::from_memory(decompress_xz(section->bytes).value_or(std::vector<std::byte>()),
                                binary.name());
  } catch (const Error&) {
    binary.report_damage();
    return nullptr;
  }
}

}  // namespace dwell
