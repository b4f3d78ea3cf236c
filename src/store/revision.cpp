#include "store/revision.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstdlib>

#include "base/fd.h"
#include "base/links.h"
#include "base/temporary.h"
#include "store/appender.h"
#include "store/database.h"
#include "store/file_checks.h"
#include "store/schema.h"

namespace dwell {
namespace {

// A copy beside the file, with its owner and mode. Removed unless it takes the file's place.
class Draft {
 public:
  explicit Draft(const std::string& path) : path_(path) {
    const std::size_t name_start = path.rfind('/') + 1;
    folder_ = resolve_trusted(name_start != 0 ? path.substr(0, name_start) : ".");
    require(static_cast<bool>(folder_));
    original_ = path_of_descriptor(folder_) + "/" + path.substr(name_start);
    name_ = path_of_descriptor(folder_) + "/.dwell-XXXXXX";
  }
  Draft(const Draft&) = delete;
  Draft& operator=(const Draft&) = delete;
  ~Draft() {
    if (copy_) unlink(name_.c_str());
  }

  // Returns a path to the copy that holds none of the user's text, which DuckDB would interpret.
  std::string create() {
    const Fd original(open(original_.c_str(), O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC));
    require(original && fstat(original.get(), &status_) == 0);
    copy_ = Fd(mkostemp(name_.data(), O_CLOEXEC));
    require(static_cast<bool>(copy_));
    while (const ssize_t size = sendfile(copy_.get(), original.get(), nullptr, 1 << 30)) {
      require(size > 0 || errno == EINTR);
    }
    return fmt::format("/proc/self/fd/{}", copy_.get());
  }

  void replace_original() {
    pad_to_size_in_header(copy_.get());
    // Only root can give a file away, and some file systems have neither owners nor modes.
    [[maybe_unused]] const int given = fchown(copy_.get(), status_.st_uid, status_.st_gid);
    fchmod(copy_.get(), status_.st_mode & ACCESSPERMS);
    require(std::rename(name_.c_str(), original_.c_str()) == 0);
    copy_ = {};
  }

  Error failure(const std::string& cause) const {
    return Error(fmt::format("cannot rewrite {}, which is unchanged: {}", path_, cause),
                 "work on a copy of your own, in a folder with room for a second one");
  }

 private:
  void require(bool ok) const {
    if (!ok) throw failure(errno_text(errno));
  }

  std::string path_;
  Fd folder_;
  std::string original_;  // Through folder_, as is name_.
  std::string name_;
  struct stat status_ {};
  Fd copy_;
};

void replace_frames(const Database& database, const std::vector<LocationRow>& locations) {
  Appender old(database, "locations",
               "DELETE FROM frames WHERE location_id IN (SELECT col1 FROM appended_data)");
  for (const LocationRow& row : locations) old.row(row.id, row.module, row.address);
  old.close();

  Appender frames(database, "frames");
  for (const LocationRow& row : locations) {
    for (std::uint32_t depth = 0; depth < row.frames.size(); ++depth) {
      const auto& [name, file, line] = row.frames[depth];
      frames.row(row.id, depth, name, file.empty() ? std::nullopt : std::optional(file),
                 line == 0 ? std::nullopt : std::optional(line));
    }
  }
  frames.close();
}

void replace_stacks(const Database& database, const Revision& revision) {
  Appender stacks(database, "stacks");
  for (const StackRow& row : revision.stacks) stacks.row(row.id, row.frames, row.complete);
  stacks.close();

  Appender paths(database, "paths",
                 "UPDATE paths SET stack_id = col2 FROM appended_data WHERE path_id = col1");
  for (const PathRow& row : revision.paths) paths.row(row.id, row.stack, row.locations);
  paths.close();
  database.query("DELETE FROM stacks WHERE stack_id NOT IN (SELECT stack_id FROM paths)");
}

void name_locks(const Database& database, const std::vector<LockRow>& rows) {
  Appender locks(database, "locks",
                 "UPDATE locks SET name = col5 FROM appended_data WHERE lock_id = col1");
  for (const LockRow& row : rows) {
    locks.row(row.id, row.pid, row.address, row.shared, row.name, row.module, row.module_address);
  }
  locks.close();
}

// An appender writes bytes as it is told, so the columns must be the very ones that it expects.
bool has_our_columns(const Database& database) {
  database.query(std::string(schema_sql()));
  const auto columns_in = [](const char* name) {
    return fmt::format(
        "(SELECT list((table_name, column_name, data_type) ORDER BY table_name, column_index) "
        "FROM duckdb_columns() WHERE database_name = '{}' AND schema_name = 'main' "
        "AND table_name IN ('locations', 'frames', 'stacks', 'paths', 'locks'))",
        name);
  };
  return database.query("SELECT " + columns_in("memory") + " = " + columns_in("recording"))
      .boolean(0, 0);
}

}  // namespace

void revise_recording(const std::string& path, const Revision& revision) {
  Draft draft(path);
  try {
    // As in the writer, the commit is a checkpoint, so there is no log.
    const Database database({{"threads", "1"}, {"checkpoint_threshold", "0B"}});
    database.query(
        fmt::format("ATTACH '{}' AS recording (TYPE duckdb); SET enable_external_access = false",
                    draft.create()));
    if (!has_our_columns(database)) {
      throw Error(fmt::format("cannot rewrite {}: its tables were altered", path),
                  "use the file as dwell wrote it");
    }
    database.query("USE recording; BEGIN");
    replace_frames(database, revision.locations);
    replace_stacks(database, revision);
    name_locks(database, revision.locks);
    database.query("COMMIT");
  } catch (const DatabaseError& error) {
    throw draft.failure(error.what());
  }
  draft.replace_original();
}

}  // namespace dwell
