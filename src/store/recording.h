// A recording opened for reading. It may be a stranger's: nothing stored in it is ever run, and no
// query can reach another file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "store/result.h"

namespace dwell {

class Recording {
 public:
  // Throws Error if the file is missing, no recording, cut, newer, or still being written.
  // Warns if its recorder did not finish it.
  explicit Recording(const std::string& path);
  Recording(Recording&& other) noexcept;
  ~Recording();

  // The same open file, with its cache, through a connection of its own: another thread may use
  // it, and what it creates is its own and goes with it. It takes about a millisecond.
  Recording sibling() const;

  // What messages call it, and what commands that dwell suggests name as FILE.
  const std::string& path() const;
  void set_path(std::string path);
  // Of the open file, which may have no name: for a child process that is to read the same one.
  int descriptor() const;

  // The tables of schema.sql and the views of views.sql go by their bare names. Several statements
  // may be given if there are no parameters; the last one answers. Callers may create views, macros
  // and tables of their own, which live in memory. The file's own tables are also
  // recording.main.NAME. Throws Error.
  Result query(const std::string& sql, const std::vector<Parameter>& parameters = {}) const;

  // Runs each statement in turn, and passes on the answers of those that have rows to give.
  void stream(const std::string& sql, ResultSink& sink) const;

  // Streams the answer to one SELECT into a file as Parquet. The query reaches no file itself.
  void write_parquet(const std::string& sql, const std::string& to_path) const;

  // The views and macros of `sql`, which must outlive this object, are each created when a query
  // first names them: binding all of them would take longer than most answers do.
  void define_on_demand(std::string_view sql) const;
  // Creates those that no query has named yet, for whoever lists them.
  void define_all() const;

  // Makes the query that is running throw. A signal handler may call it.
  void interrupt() const;

  std::optional<std::string> meta(const std::string& key) const;

 private:
  struct Impl;
  explicit Recording(std::unique_ptr<Impl> impl);
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell
