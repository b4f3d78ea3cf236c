// Where a new recording goes. It is made in a private folder beside its destination, where no other
// user can open it or plant a link, and moved into place once it has content.
#pragma once

#include <functional>
#include <string>

#include "base/fd.h"

namespace dwell {

class OutputFile {
 public:
  // Throws Error if `path` cannot take a recording.
  explicit OutputFile(std::string path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  // Removes the draft, unless it was published.
  ~OutputFile();

  const std::string& path() const { return path_; }
  // Where to create the file. It holds none of the user's text, which DuckDB would interpret.
  std::string draft_path() const;

  // Takes the name off the closed draft, so that it goes with the process however that ends. Then
  // draft_path() is another. Where a file could not get a name again, it keeps its own.
  void hide_draft();
  // Likewise, for a draft that is never published: the descriptor is all that is left of it.
  Fd detach_draft();

  // Gives the draft its owner, mode and name, and keeps what had that name as PATH.old. Later calls
  // do nothing. Throws Error.
  void publish();
  // Puts what `write` makes, at the path that it is given, in the place of the published file. Does
  // nothing if that has been moved away. Throws Error, and the file is then as it was.
  void replace(const Fd& published, const std::function<void(const std::string&)>& write);

 private:
  // Returns whether there is something to keep.
  bool check_destination() const;
  void make_workshop();
  void reveal_draft();
  void remove_workshop();
  [[noreturn]] void fail(const std::string& cause, const std::string& remedy) const;
  [[noreturn]] void fail(int error) const;

  std::string path_;
  std::string name_;
  std::string workshop_name_;
  Fd folder_;
  Fd workshop_;
  Fd hidden_;
};

}  // namespace dwell
