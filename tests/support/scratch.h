// Places for tests to find and leave files.
#pragma once

#include <string>
#include <string_view>

namespace dwell::test {

// The build folder and the checkout, found from the test program's own path.
std::string build_path(std::string_view name);
std::string source_path(std::string_view name);

// A new folder that any user may write to, removed with the object.
class ScratchDir {
 public:
  ScratchDir();
  ScratchDir(const ScratchDir&) = delete;
  ScratchDir& operator=(const ScratchDir&) = delete;
  ~ScratchDir();

  const std::string& path() const { return path_; }
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }
  // Creates the file and the folders above it, and returns its path.
  std::string write(std::string_view name, std::string_view content) const;

 private:
  std::string path_;
};

}  // namespace dwell::test
