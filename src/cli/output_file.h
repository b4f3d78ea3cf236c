// Where a command's result goes: to stdout, or to a file that appears only once it is whole.
#pragma once

#include <string>
#include <string_view>

#include "base/fd.h"

namespace dwell {

class OutputFile {
 public:
  // "-" is stdout. Refuses to replace a recording. All members throw Error.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Without finish(), an older file of that name stays as it was.
  ~OutputFile();

  bool is_stdout() const { return !fd_; }
  void write(std::string_view bytes);
  void finish();

 private:
  [[noreturn]] void fail() const;

  std::string path_;
  std::string temporary_;  // Empty when writing in place, to a pipe or a device.
  Fd fd_;
};

}  // namespace dwell
