// Creates a recording and adds to it. Each object serves one thread at a time.
#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "base/fd.h"
#include "store/rows.h"

namespace dwell {

class Database;

// Adds all but `meta` to a database that has the tables of a recording. Throws DatabaseError.
void write_rows(const Database& database, const Batch& batch);

// When a new recording gets its name. One that nobody can read yet is committed seldom.
enum class Publication : std::uint8_t { at_first_write, at_finish, never };

class Writer {
 public:
  // Throws Error unless `path` can be written. Nothing that exists is touched until a write().
  explicit Writer(const std::string& path, Publication publication = Publication::at_first_write);
  // Without a write(), leaves nothing behind.
  ~Writer();

  // Makes the tables, under a temporary name. Otherwise the first write() does. Throws Error.
  void prepare();

  // Commits and checkpoints, so that the file is whole after each call. The first call moves an
  // existing recording to PATH.old and the new one into place. Text need not be valid UTF-8.
  // Throws Error, after which the file keeps the earlier batches.
  void write(const Batch& batch);

  // Adds `last`, marks the recording as finished and closes it. Under sudo it belongs to the
  // calling user.
  void finish(const Batch& last = {});

  // After finish(), the recording that is never published. It lies in the temporary folder.
  Fd take_temporary();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
