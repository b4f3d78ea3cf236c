#include "os/procfs.h"

#include <dirent.h>
#include <fmt/core.h>
#include <sys/sysmacros.h>

#include <memory>

#include "base/fd.h"
#include "base/text.h"

namespace dwell {
namespace {

template <class Id>
std::vector<Id> numbered_entries(const std::string& folder) {
  std::vector<Id> ids;
  const std::unique_ptr<DIR, int (*)(DIR*)> listing(opendir(folder.c_str()), closedir);
  if (!listing) return ids;
  while (const dirent* entry = readdir(listing.get())) {
    if (const auto id = parse_integer<std::int32_t>(entry->d_name)) ids.push_back(Id{*id});
  }
  return ids;
}

std::optional<MapsLine> parse_maps_line(std::string_view line) {
  const auto hex = [](std::string_view text) { return parse_integer<std::uint64_t>(text, 16); };
  const std::vector<std::string_view> range = split(take_word(line), '-');
  const std::string_view rights = take_word(line);
  const auto offset = hex(take_word(line));
  const std::vector<std::string_view> device = split(take_word(line), ':');
  const auto inode = parse_integer<std::uint64_t>(take_word(line));
  if (range.size() != 2 || rights.size() != 4 || device.size() != 2) return std::nullopt;
  const auto start = hex(range[0]), end = hex(range[1]);
  const auto major_number = parse_integer<unsigned>(device[0], 16);
  const auto minor_number = parse_integer<unsigned>(device[1], 16);
  if (!start || !end || !offset || !inode || !major_number || !minor_number) return std::nullopt;
  return MapsLine{.start = ProcessAddress{*start},
                  .size = *end - *start,
                  .offset = FileOffset{*offset},
                  .device = makedev(*major_number, *minor_number),
                  .inode = *inode,
                  .executable = rights[2] == 'x',
                  .shared = rights[3] == 's',
                  .path = std::string(trim(line))};
}

}  // namespace

std::string proc_path(Pid pid, std::string_view name) {
  return fmt::format("/proc/{}/{}", raw(pid), name);
}

std::string proc_path(Pid pid, Tid tid, std::string_view name) {
  return fmt::format("/proc/{}/task/{}/{}", raw(pid), raw(tid), name);
}

std::vector<Pid> all_processes() { return numbered_entries<Pid>("/proc"); }
std::vector<Tid> threads_of(Pid pid) { return numbered_entries<Tid>(proc_path(pid, "task")); }

std::optional<std::string_view> status_field(std::string_view status, std::string_view name) {
  for (std::size_t at = 0; (at = status.find(name, at)) != std::string_view::npos; ++at) {
    const std::string_view rest = status.substr(at + name.size());
    if ((at == 0 || status[at - 1] == '\n') && rest.starts_with(':')) {
      return trim(rest.substr(1, rest.find('\n') - 1));
    }
  }
  return std::nullopt;
}

std::optional<int> sysctl_value(std::string_view name) {
  const std::optional<std::string> text = read_file("/proc/sys/" + std::string(name));
  return text ? parse_integer<int>(trim(*text)) : std::nullopt;
}

std::vector<MapsLine> parse_maps(std::string_view text) {
  std::vector<MapsLine> lines;
  for (const std::string_view line : split(text, '\n')) {
    if (std::optional<MapsLine> parsed = parse_maps_line(line)) lines.push_back(std::move(*parsed));
  }
  return lines;
}

std::optional<std::vector<MapsLine>> maps_of(Pid pid) {
  std::optional<std::string> text = read_file(proc_path(pid, "maps"));
  if (!text) return std::nullopt;
  if (!text->empty()) return parse_maps(*text);
  for (const Tid tid : threads_of(pid)) {
    text = read_file(proc_path(pid, tid, "maps"));
    if (text && !text->empty()) return parse_maps(*text);
  }
  return std::vector<MapsLine>{};
}

}  // namespace dwell
