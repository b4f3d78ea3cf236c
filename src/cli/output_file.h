// Where a command's result goes: to stdout, or to a file that appears only once it is whole.
#pragma once

#include <string>
#include <string_view>

#include "base/fd.h"

namespace dwell {

class ResultFile {
 public:
  // "-" is stdout. Refuses to replace a recording. All members throw Error.
  explicit ResultFile(std::string path);
  ResultFile(const ResultFile&) = delete;
  ResultFile& operator=(const ResultFile&) = delete;
  // Without finish(), an older file of that name stays as it was.
  ~ResultFile();

  bool is_stdout() const { return !fd_; }
  void write(std::string_view bytes);
  void finish();

 private:
  std::string draft_name() const;
  [[noreturn]] void fail() const;

  std::string path_;
  Fd folder_;
  std::string destination_;  // Through folder_. Empty when writing in place, to a pipe or a device.
  std::string temporary_;    // Likewise, once the draft has a name.
  Fd fd_;
};

}  // namespace dwell
