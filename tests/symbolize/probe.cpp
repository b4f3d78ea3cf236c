// Usage: symbolize_probe DEBUG_DIR BINARY... < ADDRESSES
//
// Prints the frames of each address as llvm-symbolizer does. In a process of its own, a crash is a
// status that a test can report, and warnings and servers' time-outs start afresh.
#include <fmt/core.h>
#include <unistd.h>

#include "base/error.h"
#include "base/messages.h"
#include "base/text.h"
#include "symbolize/symbolizer.h"

namespace dwell {
namespace {

void print_frames(const std::string& path, const DebugSearch& search, std::string_view addresses) {
  ModuleSymbolizer symbolizer({path}, ElfFile::open(open_regular_file(path), path), search);
  for (std::string_view word; !(word = take_word(addresses)).empty();) {
    const FileAddress address{parse_integer<std::uint64_t>(word).value_or(0)};
    std::vector<SourceFrame> frames = symbolizer.frames_at(address);
    if (frames.empty()) frames.push_back({"??"});
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
      fmt::print("{}\n{}:{}:0\n", printable(frame->function),
                 frame->file.empty() ? "??" : printable(frame->file), frame->line);
    }
    fmt::print("\n");
    symbolizer.variable_at(address);
  }
}

}  // namespace
}  // namespace dwell

int main(int argc, char** argv) {
  const std::string addresses = dwell::read_all(STDIN_FILENO).value_or("");
  for (int i = 2; i < argc; ++i) {
    try {
      dwell::print_frames(argv[i], {.directories = {argv[1]}}, addresses);
    } catch (const dwell::Error& error) {
      dwell::warn(error.what());
    }
  }
}
