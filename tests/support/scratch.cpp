#include "support/scratch.h"

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/error.h"

namespace dwell::test {
namespace {

namespace fs = std::filesystem;

fs::path folder_above_program_with(std::string_view marker) {
  fs::path folder = fs::read_symlink("/proc/self/exe");
  do {
    DWELL_CHECK(folder.has_relative_path());
    folder = folder.parent_path();
  } while (!fs::exists(folder / marker));
  return folder;
}

}  // namespace

std::string build_path(std::string_view name) {
  return folder_above_program_with("CMakeCache.txt") / name;
}

std::string source_path(std::string_view name) {
  return folder_above_program_with("CMakePresets.json") / name;
}

ScratchDir::ScratchDir() : path_(fs::temp_directory_path() / "dwell-test-XXXXXX") {
  DWELL_CHECK(mkdtemp(path_.data()) != nullptr);
  fs::permissions(path_, fs::perms::all);
}

ScratchDir::~ScratchDir() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

std::string ScratchDir::write(std::string_view name, std::string_view content) const {
  const fs::path file = *this / name;
  fs::create_directories(file.parent_path());
  std::ofstream(file, std::ios::binary) << content;
  return file;
}

}  // namespace dwell::test
