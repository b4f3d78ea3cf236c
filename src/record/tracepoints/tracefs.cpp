#include "record/tracepoints/tracefs.h"

#include <glob.h>
#include <sys/mount.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <span>

#include "base/error.h"
#include "base/temporary.h"

namespace dwell {
namespace {

constexpr const char* kAsRoot = "sudo dwell record -e ...";

// On failure the cause is in errno.
Fd detached_mount() {
  const Fd context(fsopen("tracefs", FSOPEN_CLOEXEC));
  if (!context || fsconfig(context.get(), FSCONFIG_CMD_CREATE, nullptr, nullptr, 0) != 0) return {};
  return Fd(fsmount(context.get(), FSMOUNT_CLOEXEC, MOUNT_ATTR_RDONLY));
}

}  // namespace

Tracefs::Tracefs() {
  for (const char* folder : {"/sys/kernel/tracing/events", "/sys/kernel/debug/tracing/events"}) {
    events_ = folder;
    if (access(folder, R_OK | X_OK) == 0) return;
  }
  mount_ = detached_mount();
  if (!mount_ && errno == ENODEV) {
    throw Error("-e: this kernel has no tracefs", "a kernel built with CONFIG_EVENT_TRACING=y");
  }
  if (!mount_) {
    throw Error(
        "-e: no tracefs is readable, and the kernel refuses to mount one: " + errno_text(errno),
        std::string(kAsRoot) + "\nin a container, mount the host's /sys/kernel/tracing");
  }
  events_ = path_of_descriptor(mount_) + "/events";
}

std::vector<std::string> Tracefs::names() const {
  glob_t found{};
  glob((events_ + "/*/*/").c_str(), GLOB_NOSORT, nullptr, &found);
  std::vector<std::string> names;
  for (const std::string_view path : std::span(found.gl_pathv, found.gl_pathc)) {
    std::string name(path.substr(events_.size() + 1));
    // Those of ftrace are its own record types, which nothing hits.
    if (!name.ends_with('/') || name.starts_with("ftrace/")) continue;
    name.pop_back();
    std::replace(name.begin(), name.end(), '/', ':');
    names.push_back(std::move(name));
  }
  globfree(&found);
  if (names.empty()) throw Error("-e: tracefs shows this user no tracepoints", kAsRoot);
  std::sort(names.begin(), names.end());
  return names;
}

std::string Tracefs::format(const std::string& name) const {
  std::string folder = name;
  std::replace(folder.begin(), folder.end(), ':', '/');
  std::optional<std::string> text = read_file(events_ + "/" + folder + "/format");
  if (!text) throw Error("cannot read the format of " + name + ": " + errno_text(errno), kAsRoot);
  return *std::move(text);
}

}  // namespace dwell
