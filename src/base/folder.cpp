#include "base/folder.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "base/links.h"

namespace dwell {

std::string make_private_folder(const std::string& path, std::string_view option) {
  namespace fs = std::filesystem;
  resolve_trusted(path);  // For its refusal of a planted link.
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (!error && access(path.c_str(), W_OK | X_OK) != 0)
    error.assign(errno, std::generic_category());
  std::string absolute = error ? "" : fs::canonical(path, error).string();
  if (!error) return absolute;
  throw Error(fmt::format("cannot keep files in {}: {}", path, errno_text(error.value())),
              fmt::format("give {} a folder of your own", option));
}

}  // namespace dwell
