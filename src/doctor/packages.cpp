#include "doctor/packages.h"

#include "base/fd.h"
#include "base/text.h"
#include "binary/places.h"
#include "doctor/paths.h"

namespace dwell::doctor {
namespace {

// /lib is a link to /usr/lib, and a package may list its files under either.
std::string_view without_usr(std::string_view path) {
  return path.starts_with("/usr/") ? path.substr(4) : path;
}

}  // namespace

std::map<std::string, std::string> owning_packages(const std::string& root,
                                                   const std::vector<std::string>& paths) {
  std::map<std::string_view, const std::string*> wanted;
  for (const std::string& path : paths) wanted[without_usr(path)] = &path;

  std::map<std::string, std::string> owners;
  for (const std::string& list : paths_matching(root + "/var/lib/dpkg/info/*.list")) {
    // NAME.list, or NAME:ARCHITECTURE.list.
    std::string package = name_of(list);
    package.resize(std::min(package.find(':'), package.rfind('.')));
    // The name ends up in a command that the user may paste.
    if (package.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789+-.") != std::string::npos)
      continue;
    const Fd fd = open_regular_file(list);
    const std::string text = fd ? read_all(fd.get()).value_or("") : "";
    for (const std::string_view line : split(text, '\n')) {
      const auto found = wanted.find(without_usr(line));
      if (found != wanted.end()) owners[*found->second] = package;
    }
  }
  return owners;
}

std::string debug_package_of(const std::string& package) {
  return package == "libc6" ? "libc6-dbg" : package + "-dbgsym";
}

}  // namespace dwell::doctor
