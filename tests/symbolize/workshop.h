// Builds small binaries, and asks both dwell's symbolizer and LLVM's about them.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "binary/elf_file.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {

// The frames of one address, outermost first.
struct Answer {
  Words functions;
  Words lines;  // "FILE:LINE", or "??:0".
};
std::vector<Answer> parse_answers(const std::string& output);

// Whether some address has exactly these frames.
bool has_frames(const std::vector<Answer>& answers, const Words& functions);

class Workshop {
 public:
  // Runs a shell script in the folder, and throws if it fails. The folder holds the files of
  // programs/ and an empty debug/. Besides the toolchain, the script may use:
  //   c COMPILER FLAGS...   builds `app` from the C program, and `cpp` from the C++ one
  //   keep                  copies `app` to `reference`, before it is stripped
  //   detach FILE           moves the symbols and debug information of `app` to FILE
  //   by_id FILE            prints FILE's path in a .build-id tree
  explicit Workshop(const std::string& script);
  std::string shell(const std::string& script) const;

  const ScratchDir& dir() const { return dir_; }
  std::unique_ptr<ElfFile> open(const std::string& name) const;

  // Every address, one to a line, of the functions of `file` whose symbols match the expression.
  std::string addresses(const std::string& symbols = "nap|^main$",
                        const std::string& file = "reference") const;
  // The command that prints dwell's answers for the addresses on its input, with debug/ as
  // --debug-dir.
  Words probe_command(const Words& files = {"app"}) const;
  Outcome probe(const std::string& addresses, const Words& files = {"app"},
                const Words& environment = {}) const;
  std::vector<Answer> ask_llvm(const std::string& addresses) const;

 private:
  ScratchDir dir_;
};

}  // namespace dwell::test
