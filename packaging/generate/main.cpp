// Usage: generate_shared_files FOLDER VERSION DATE
//
// Writes the man pages and the shells' completions, laid out as in /usr/share.
#include <fmt/core.h>

#include <filesystem>
#include <fstream>

#include "files.h"

namespace dwell::packaging {
namespace {

void write_file(const std::filesystem::path& path, const std::string& text) {
  std::filesystem::create_directories(path.parent_path());
  std::ofstream file(path);
  if (!(file << text).flush()) throw std::runtime_error("cannot write " + path.string());
}

void generate(const std::filesystem::path& share, const Edition& edition) {
  const std::vector<Command> commands = all_commands();
  write_file(share / "bash-completion/completions/dwell", bash_completion(commands));
  write_file(share / "fish/vendor_completions.d/dwell.fish", fish_completion(commands));
  write_file(share / "zsh/site-functions/_dwell", zsh_completion(commands));
  for (const auto& [name, text] : man_pages(commands, edition)) {
    write_file(share / "man/man1" / name, text);
  }
}

}  // namespace
}  // namespace dwell::packaging

int main(int argc, char** argv) {
  if (argc != 4) {
    fmt::print(stderr, "usage: generate_shared_files FOLDER VERSION DATE\n");
    return 2;
  }
  try {
    dwell::packaging::generate(argv[1], {argv[2], argv[3]});
  } catch (const std::exception& error) {
    fmt::print(stderr, "generate_shared_files: {}\n", error.what());
    return 1;
  }
}
