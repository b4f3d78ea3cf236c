#include "agent/programs.h"

#include <sys/stat.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "base/fd.h"
#include "base/text.h"
#include "binary/elf_file.h"
#include "os/procfs.h"

namespace dwell::agent {
namespace {

constexpr std::size_t kLongestValue = 200;  // Even if each byte has to be escaped, it fits a label.

bool is_kernel_thread(Pid pid) {
  const std::string status = read_file(proc_path(pid, "status")).value_or("");
  return status_field(status, "Kthread") == "1" || status_field(status, "Name") == "kthreadd" ||
         (status_field(status, "PPid") == "2" && !status_field(status, "VmSize"));
}

}  // namespace

std::string cgroup_in(std::string_view text) {
  // The unified hierarchy comes last, and is all root on a machine that uses the older ones.
  std::string_view found;
  for (const std::string_view line : split(text, '\n')) {
    const std::size_t colon = line.find(':', line.find(':') + 1);
    if (colon == std::string_view::npos) continue;
    const std::string_view path = line.substr(colon + 1);
    if (path != "/" || found.empty()) found = path;
  }
  return std::string(found);
}

std::string container_in(std::string_view cgroup) {
  constexpr std::size_t kLong = 64, kShort = 12;
  std::string id;
  for (std::size_t at = 0; at < cgroup.size();) {
    const std::size_t end =
        std::min(cgroup.find_first_not_of("0123456789abcdef", at), cgroup.size());
    if (end - at == kLong) id = cgroup.substr(at, kShort);
    at = end + 1;
  }
  return id;
}

// `link` leads to the file, while `path` is its name.
Programs::Executable Programs::executable_at(const std::string& path, const std::string& link) {
  constexpr std::string_view kDeleted = " (deleted)";
  constexpr std::size_t kMostRemembered = 10'000;
  std::string name = path.substr(path.rfind('/') + 1);
  if (name.ends_with(kDeleted)) name.resize(name.size() - kDeleted.size());
  struct stat status {};
  if (stat(link.c_str(), &status) != 0) return {name};
  if (build_ids_.size() > kMostRemembered) build_ids_.clear();
  const auto [entry, is_new] = build_ids_.try_emplace(
      {status.st_dev, status.st_ino, status.st_ctim.tv_sec * kSecond + status.st_ctim.tv_nsec});
  if (is_new) entry->second = build_id_of(open_regular_file(link));
  return {name, entry->second};
}

Programs::Executable Programs::running_executable(Pid pid) {
  std::error_code error;
  const std::string link = proc_path(pid, "exe");
  const std::string path = std::filesystem::read_symlink(link, error);
  if (!error) return executable_at(path, link);
  return {is_kernel_thread(pid) ? "[kernel]" : ""};
}

// The first file that an exec maps is the executable.
void Programs::on(const Mapping& event) {
  if (!event.executable || event.inode == 0) return;
  Process& process = processes_[event.pid];
  if (!process.executable.name.empty()) return;
  if (!process.exec) process.executable = running_executable(event.pid);
  if (!process.executable.name.empty()) return;
  const std::string path(event.path);
  std::string link;
  for (const std::string& candidate : {proc_path(event.pid, "exe"), path}) {
    struct stat status {};
    if (link.empty() && stat(candidate.c_str(), &status) == 0 && status.st_ino == event.inode)
      link = candidate;
  }
  process.executable = executable_at(path, link);
}

void Programs::on(const Fork& event) {
  const Process& parent = processes_[event.parent];
  processes_[event.child] = {.executable = parent.executable, .cgroup = parent.cgroup};
}

void Programs::on(const Exec& event) {
  Process& process = processes_[event.pid];
  process.before_exec = std::exchange(process.executable, {});
  process.exec = event.ts;
  process.cgroup_is_current = false;
}

upload::Labels Programs::labels_of(Pid pid, Nanos ts, const std::string& thread) {
  Process& process = processes_[pid];
  if (!std::exchange(process.cgroup_is_current, true)) {
    if (const auto text = read_file(proc_path(pid, "cgroup"))) process.cgroup = cgroup_in(*text);
    if (process.executable.name.empty()) process.executable = running_executable(pid);
  }
  const bool is_earlier = ts < process.exec && !process.before_exec.name.empty();
  const auto& [name, build_id] = is_earlier ? process.before_exec : process.executable;
  upload::Labels labels{
      {upload::kExecutableLabel, (name.empty() ? thread : name).substr(0, kLongestValue)},
      {upload::kBuildIdLabel, build_id.substr(0, kLongestValue)},
      {upload::kCgroupLabel, process.cgroup.substr(0, kLongestValue)},
      {upload::kContainerLabel, container_in(process.cgroup)}};
  std::erase_if(labels, [](const auto& label) { return label.second.empty(); });
  return labels;
}

void Programs::age() {
  for (auto& [pid, process] : processes_) {
    const bool gone = raw(pid) <= 0 || (kill(raw(pid), 0) != 0 && errno == ESRCH);
    process.ages_gone = gone ? process.ages_gone + 1 : 0;
    process.cgroup_is_current = gone;
  }
  std::erase_if(processes_, [](const auto& entry) { return entry.second.ages_gone > 1; });
}

}  // namespace dwell::agent
