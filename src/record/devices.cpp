#include "record/devices.h"

#include <fmt/core.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "base/fd.h"
#include "base/text.h"
#include "os/cgroup.h"
#include "os/procfs.h"

namespace dwell {
namespace {

namespace fs = std::filesystem;

// From "MAJOR:MINOR".
std::optional<std::uint64_t> device_number(std::string_view text) {
  const std::vector<std::string_view> parts = split(trim(text), ':');
  const auto high = parse_integer<unsigned>(parts.front());
  const auto low = parse_integer<unsigned>(parts.back());
  if (parts.size() != 2 || !high || !low) return std::nullopt;
  return makedev(*high, *low);
}

std::set<fs::path> entries_of(const fs::path& folder) {
  std::set<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; entry != end; entry.increment(error)) {
    entries.insert(entry->path());
  }
  return entries;
}

bool is_there(const fs::path& path) { return access(path.c_str(), F_OK) == 0; }

// Through any number of layers, such as encryption on LVM on RAID.
void find_disks_beneath(const fs::path& device, std::set<std::string>& disks) {
  for (const char* list : {"slaves", "multipath"}) {
    for (const fs::path& link : entries_of(device / list)) {
      std::error_code error;
      fs::path lower = fs::canonical(link, error);
      if (error) continue;
      if (is_there(lower / "partition")) lower = lower.parent_path();
      if (is_there(lower / "mq")) {
        disks.insert(lower.filename());
      } else {
        find_disks_beneath(lower, disks);
      }
    }
  }
}

std::string why_queueless(const fs::path& device) {
  std::set<std::string> disks;
  find_disks_beneath(device, disks);
  std::string names;
  for (const std::string& disk : disks) names.append(names.empty() ? "" : ", ").append(disk);
  if (names.empty()) return "its driver takes data without block requests";
  return "it has no requests of its own, and passes its data on to " + names;
}

// Empty for a file system that is on a local disk or holds no files of the user's.
std::string_view served_by(std::string_view type) {
  constexpr std::array<std::string_view, 13> kNetwork{"nfs",    "nfs4",   "cifs", "smb3",   "ceph",
                                                      "lustre", "afs",    "gpfs", "beegfs", "pvfs2",
                                                      "coda",   "wekafs", "9p"};
  if (std::find(kNetwork.begin(), kNetwork.end(), type) != kNetwork.end()) return "a server";
  if (type == "virtiofs" || type == "vboxsf") return "the host of this virtual machine";
  if (type == "fuse" || type == "fuseblk" || type.starts_with("fuse.")) return "another process";
  return {};
}

// The kernel writes white space and backslashes as \ooo.
std::string unescaped(std::string_view path) {
  std::string text;
  while (!path.empty()) {
    const auto code = path[0] == '\\' ? parse_integer<int>(path.substr(1, 3), 8) : std::nullopt;
    text += code ? static_cast<char>(*code) : path[0];
    path.remove_prefix(std::min<std::size_t>(code ? 4 : 1, path.size()));
  }
  return text;
}

}  // namespace

void report_disk(std::uint64_t number, trace::Sink& sink) {
  const std::string numbers = fmt::format("{}:{}", major(number), minor(number));
  const std::string facts = read_file("/sys/dev/block/" + numbers + "/uevent").value_or("");
  constexpr std::string_view kKey = "DEVNAME=";
  std::string_view name = numbers;
  for (const std::string_view line : split(facts, '\n')) {
    if (line.starts_with(kKey)) name = line.substr(kKey.size());
  }
  sink.on(trace::Device{number, name});
}

void report_queueless_disks(const std::string& folder, trace::Sink& sink) {
  for (const fs::path& device : entries_of(folder)) {
    const auto number = device_number(read_file(device / "dev").value_or(""));
    if (!number || is_there(device / "mq")) continue;
    std::string name = device.filename();
    if (const auto mapped = read_file(device / "dm/name")) {
      name += fmt::format(" ({})", trim(*mapped));
    }
    sink.on(trace::Device{*number, valid_utf8(name), why_queueless(device)});
  }
}

void report_diskless_mounts(std::string_view mountinfo, trace::Sink& sink) {
  for (const std::string_view line : split(mountinfo, '\n')) {
    // ID PARENT MAJOR:MINOR ROOT MOUNT_POINT OPTIONS [TAG]... - TYPE SOURCE OPTIONS
    const std::vector<std::string_view> words = split(line, ' ');
    const auto dash = std::find(words.begin(), words.end(), "-");
    if (dash - words.begin() < 6 || words.end() - dash < 2) continue;
    const auto number = device_number(words[2]);
    const std::string_view server = served_by(dash[1]);
    if (!number || server.empty()) continue;
    sink.on(trace::Device{
        *number, valid_utf8(unescaped(words[4])),
        valid_utf8(fmt::format("it is a file system of type {}, served by {}", dash[1], server))});
  }
}

void report_blind_devices(const Target& target, trace::Sink& sink) {
  report_queueless_disks("/sys/block", sink);
  std::vector<Pid> pids = target.pids;
  if (target.kind == Target::Kind::cgroup) pids = processes_in_cgroup(target.cgroup);
  if (pids.empty()) pids.push_back(Pid{getpid()});
  std::set<fs::path> namespaces;
  for (const Pid pid : pids) {
    std::error_code error;
    if (!namespaces.insert(fs::read_symlink(proc_path(pid, "ns/mnt"), error)).second) continue;
    report_diskless_mounts(read_file(proc_path(pid, "mountinfo")).value_or(""), sink);
  }
}

}  // namespace dwell
