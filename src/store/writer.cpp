#include "store/writer.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <map>
#include <system_error>

#include "base/temporary.h"
#include "store/appender.h"
#include "store/database.h"
#include "store/file_checks.h"
#include "store/open_waits.h"
#include "store/output_file.h"
#include "store/schema.h"
#include "store/trace_writer.h"

namespace dwell {
namespace {

// A checkpoint rewrites each table's last row group, so this bounds the cost of a commit.
constexpr std::size_t kRowGroupSize = 16384;
// With DuckDB's default, four times this, the smallest recording would take 2.4 MB.
constexpr std::size_t kBlockSize = 65536;
// DuckDB's smallest block. It does not pack integers into these, so they suit only few rows.
constexpr std::size_t kSmallBlockSize = 16384;
constexpr std::size_t kMostRowsInSmallBlocks = 20'000;
// Checkpoints leave about two megabytes of half-empty blocks behind. A fresh copy is worth its time
// if that is much of the file, and the recording was not a short one.
constexpr std::uint64_t kLargestCompacted = std::uint64_t{4} << 20;
constexpr std::size_t kFewestCommitsCompacted = 8;
// Blocks that have been dropped from the cache must be read and faulted in again.
constexpr std::size_t kCommitsBetweenDrops = 16;
constexpr std::size_t kBytesBetweenDrops = std::size_t{1} << 20;
// DuckDB holds a transaction's rows in memory, several times over as it commits them.
constexpr std::size_t kMostUncommittedBytes = std::size_t{64} << 20;

// At the file size limit a write must fail rather than kill. Unlike SIG_IGN, a handler is not
// handed on to the command that is recorded.
void survive_file_size_limit() {
  struct sigaction action {};
  if (sigaction(SIGXFSZ, nullptr, &action) != 0 || action.sa_handler != SIG_DFL) return;
  action.sa_handler = [](int) {};
  sigaction(SIGXFSZ, &action, nullptr);
}

// DuckDB keeps the blocks that it has written in memory, and a remnant of each buffer that a query
// has freed, until it nears its limit. A limit of nothing clears both. A standing one will not do:
// a checkpoint that needs more, as one with long C++ names does, ends the database.
void drop_cached_blocks(const Database& database) {
  try {
    database.query("SET memory_limit = '0B'");
  } catch (const DatabaseError&) {
    // Something is in use. What could be dropped has been.
  }
  database.query("SET memory_limit = 'none'");
}

// Updates in place: deleted rows would stay in the file. Of rows with one key, the last counts.
// Without `rules` it appends them, which is far quicker and will do while the table is empty.
template <class Row, class Key, class Add>
void merge(const Database& database, const char* table, std::string_view rules,
           const std::vector<Row>& rows, Key Row::*key, Add add) {
  if (rows.empty()) return;
  std::map<Key, const Row*> latest;
  for (const Row& row : rows) latest[row.*key] = &row;
  Appender appender(
      database, table,
      rules.empty() ? "" : fmt::format("MERGE INTO {} USING appended_data ON {}", table, rules));
  for (const auto& entry : latest) add(appender, *entry.second);
  appender.close();
}

std::string upsert(std::string_view key) {
  return fmt::format("{} = col1 WHEN MATCHED THEN UPDATE WHEN NOT MATCHED THEN INSERT", key);
}

void write_meta(const Database& database, const std::vector<MetaRow>& rows) {
  merge(database, "meta", upsert("key"), rows, &MetaRow::key,
        [](Appender& out, const MetaRow& row) { out.row(row.key, row.value); });
}

void write_totals(const Database& database, const Batch& batch, bool are_first) {
  const auto rules = [&](const std::string& text) { return are_first ? "" : text; };
  merge(database, "threads", rules(upsert("thread_id")), batch.threads, &ThreadRow::id,
        [](Appender& out, const ThreadRow& row) {
          out.row(row.id, row.pid, row.tid, row.name, row.start_ts,
                  row.start_ts + row.times.total());
        });
  merge(database, "thread_time",
        rules("thread_id = col1 AND state = col3 WHEN MATCHED AND col4 = 0 THEN DELETE "
              "WHEN MATCHED THEN UPDATE SET tid = col2, ns = col4 "
              "WHEN NOT MATCHED AND col4 <> 0 THEN INSERT"),
        batch.threads, &ThreadRow::id, [&](Appender& out, const ThreadRow& row) {
          for (const State state : kStates) {
            if (are_first && row.times[state] == 0) continue;
            out.row(row.id, row.tid, name_of(state), row.times[state]);
          }
        });
  merge(database, "losses", rules(upsert("cause")), batch.losses, &Loss::cause,
        [](Appender& out, const Loss& row) { out.row(row.cause, row.count, row.remedy); });
}

void write_names(const Database& database, const Batch& batch) {
  append(database, "modules", batch.modules, [](Appender& out, const ModuleRow& row) {
    out.row(row.id, row.path, unless_empty(row.build_id));
  });
  append(database, "locations", batch.locations,
         [](Appender& out, const LocationRow& row) { out.row(row.id, row.module, row.address); });
  append(database, "frames", batch.locations, [](Appender& out, const LocationRow& row) {
    std::uint32_t depth = 0;
    for (const LocationRow::Frame& frame : row.frames) {
      out.row(row.id, depth++, frame.name, unless_empty(frame.file),
              frame.line != 0 ? std::optional(frame.line) : std::nullopt);
    }
  });
  append(database, "paths", batch.paths,
         [](Appender& out, const PathRow& row) { out.row(row.id, row.stack, row.locations); });
  append(database, "stacks", batch.stacks,
         [](Appender& out, const StackRow& row) { out.row(row.id, row.frames, row.complete); });
  append(database, "locks", batch.locks, [](Appender& out, const LockRow& row) {
    out.row(row.id, row.pid, row.address, row.shared, row.name, row.module, row.module_address);
  });
}

void write_time(const Database& database, const Batch& batch) {
  append(database, "sample_rows", batch.samples, [](Appender& out, const SampleRow& row) {
    out.row(row.ts, row.dur, row.thread, row.event, name_of(row.state), row.weight, row.path,
            unless_empty(row.labels));
  });
  append(database, "wait_rows", batch.waits, [](Appender& out, const WaitRow& row) {
    const auto kind = row.waker_kind ? std::optional(name_of(*row.waker_kind)) : std::nullopt;
    out.row(row.ts, row.dur, row.weight, row.thread, name_of(row.state), row.runqueue_ns,
            row.throttled_ns, row.syscall, row.lock, row.path, kind, row.waker_thread,
            row.waker_path, row.ended);
  });
}

void write_new_rows(const Database& database, const Batch& batch) {
  write_names(database, batch);
  write_time(database, batch);
  write_trace(database, batch.trace);
  write_open_waits(database, batch.open_waits);
}

std::size_t bytes_of(const Batch& batch) {
  std::size_t bytes = batch.trace.bytes() + batch.threads.size() * sizeof(ThreadRow) +
                      batch.waits.size() * sizeof(WaitRow) +
                      batch.locations.size() * sizeof(LocationRow::Frame);
  for (const SampleRow& row : batch.samples) bytes += sizeof row + row.labels.size();
  for (const PathRow& row : batch.paths) bytes += row.locations.size() * sizeof(LocationId);
  for (const StackRow& row : batch.stacks) {
    for (const FrameName& frame : row.frames) bytes += sizeof frame + frame.text().size();
  }
  return bytes;
}

std::string attach_sql(const std::string& path, std::string_view name = "recording",
                       std::size_t block_size = kBlockSize) {
  return fmt::format(
      "ATTACH '{}' AS {} (BLOCK_SIZE {}, ROW_GROUP_SIZE {}, STORAGE_VERSION 'v1.4.0');", path, name,
      block_size, kRowGroupSize);
}

// Nothing is ever stored under this name. It only says where the draft is made.
std::string temporary_path() {
  if (access(temporary_folder().c_str(), W_OK | X_OK) != 0) throw temporary_failure(errno);
  return fmt::format("{}/dwell-{}-{}.dwell", temporary_folder(), getpid(), monotonic_now());
}

// DuckDB's message names the draft rather than the user's file, and ends in strerror()'s text.
Error write_failure(const std::string& path, const DatabaseError& error) {
  const std::string_view text = error.what();
  const auto says = [&](int number) {
    return text.find(std::generic_category().message(number)) != std::string_view::npos;
  };
  const std::string lead = "cannot write " + path + ": ";
  if (says(EFBIG)) return Error(lead + errno_text(EFBIG), "raise the limit with ulimit -f");
  for (const int number : {ENOSPC, EDQUOT}) {
    if (says(number)) return Error(lead + errno_text(number), "free space, or use another disk");
  }
  return Error(lead + error.what());
}

}  // namespace

void write_rows(const Database& database, const Batch& batch) {
  write_totals(database, batch, false);
  write_new_rows(database, batch);
}

struct Writer::Impl {
  Impl(const std::string& path, Publication when)
      : file(when == Publication::never ? temporary_path() : path), publication(when) {}

  template <class Work>
  void attempt(Work work) {
    if (failure) throw Error(*failure);
    DWELL_CHECK(database.has_value());
    try {
      work(*database);
    } catch (const DatabaseError& error) {
      failure = write_failure(temporary ? "a temporary recording in TMPDIR" : file.path(), error);
      throw Error(*failure);
    }
  }

  template <class Changes>
  void change(Changes changes) {
    attempt([&](const Database& open) {
      if (!std::exchange(in_transaction, true)) open.query("BEGIN");
      changes(open);
    });
  }

  void add(const Batch& batch) {
    change([&](const Database& open) { write_new_rows(open, batch); });
    std::ranges::copy_if(batch.meta, std::back_inserter(totals.meta), [](const MetaRow& row) {
      return row.key != kFormatVersionKey && row.key != kFinishedKey;
    });
    std::ranges::copy(batch.threads, std::back_inserter(totals.threads));
    std::ranges::copy(batch.losses, std::back_inserter(totals.losses));
    const std::size_t size = bytes_of(batch);
    uncommitted_bytes += size;
    cached_bytes += size;
    rows += batch.samples.size() + batch.waits.size() + batch.trace.bytes() / sizeof(WaitRow);
  }

  // Every commit is a checkpoint, so DuckDB writes no log and the file is whole by itself.
  void commit() {
    change([&](const Database& open) {
      write_meta(open, totals.meta);
      write_totals(open, totals, !has_totals);
    });
    has_totals = has_totals || !totals.threads.empty() || !totals.losses.empty();
    totals = {};
    attempt([](const Database& open) { open.query("COMMIT"); });
    in_transaction = false;
    uncommitted_bytes = 0;
    ++commits;
  }

  void compact() {
    if (commits < kFewestCommitsCompacted || size_in_header(bytes.get()) > kLargestCompacted)
      return;
    try {
      file.replace(bytes, [this](const std::string& copy) {
        database->query(attach_sql(copy, "compact",
                                   rows <= kMostRowsInSmallBlocks ? kSmallBlockSize : kBlockSize) +
                        "COPY FROM DATABASE recording TO compact; DETACH compact");
        pad_to_size_in_header(Fd(open(copy.c_str(), O_RDWR | O_CLOEXEC)).get());
      });
    } catch (const Error&) {
      // The recording is whole as it is.
    }
  }

  void hide() {
    attempt([&](const Database& open) {
      open.query(attach_sql(file.draft_path()) + "DETACH recording");
    });
    if (publication == Publication::never) {
      temporary = file.detach_draft();
    } else {
      file.hide_draft();
    }
  }

  OutputFile file;
  Fd bytes;  // Open for as long as the database, whose lock would go with any of the descriptors.
  Publication publication;
  Fd temporary;
  std::optional<Database> database;
  std::optional<Error> failure;
  bool in_transaction = false;
  bool has_totals = false;
  std::size_t uncommitted_bytes = 0;
  std::size_t cached_bytes = 0;
  std::size_t commits = 0;
  std::size_t rows = 0;  // Roughly.
  Batch totals;  // Rows that replace others. Merging them is slow, so it waits for the commit.
};

Writer::Writer(const std::string& path, Publication publication)
    : impl_(std::make_unique<Impl>(path, publication)) {
  survive_file_size_limit();
}

void Writer::prepare() {
  if (impl_->database) return;
  impl_->database.emplace(Database::Settings{{"threads", "1"}, {"checkpoint_threshold", "0B"}});
  const bool in_sight = impl_->publication == Publication::at_first_write;
  if (!in_sight) {
    impl_->hide();
    // Trying it on every column costs an import a tenth of its writing, to save 0.5% of the file.
    impl_->database->query("SET disabled_compression_methods = 'rle'");
  }
  impl_->change([&](const Database& database) {
    database.query(
        fmt::format("{} USE recording; {} {} INSERT INTO meta VALUES ('{}', '{}'), ('{}', 'false')",
                    attach_sql(impl_->file.draft_path()), schema_sql(), views_sql(),
                    kFormatVersionKey, kFormatVersion, kFinishedKey));
  });
  impl_->bytes = Fd(open(impl_->file.draft_path().c_str(), O_RDWR | O_CLOEXEC));
  if (in_sight) impl_->commit();
}

Writer::~Writer() = default;

void Writer::write(const Batch& batch) {
  prepare();
  impl_->add(batch);
  const bool in_sight = impl_->publication == Publication::at_first_write;
  if (!in_sight && impl_->uncommitted_bytes < kMostUncommittedBytes) return;
  impl_->commit();
  if (in_sight) impl_->file.publish();
  if (impl_->cached_bytes < kBytesBetweenDrops && impl_->commits % kCommitsBetweenDrops != 0)
    return;
  impl_->cached_bytes = 0;
  impl_->attempt(drop_cached_blocks);
}

void Writer::finish(const Batch& last) {
  prepare();
  impl_->add(last);
  impl_->totals.meta.push_back({std::string(kFinishedKey), "true"});
  // Nothing else of an import runs by now, so its last rows can be compressed on two CPUs.
  if (impl_->publication != Publication::at_first_write)
    impl_->attempt([](const Database& database) { database.query("SET threads = 2"); });
  impl_->commit();
  if (impl_->publication != Publication::never) impl_->file.publish();
  if (impl_->publication == Publication::at_first_write) impl_->compact();
  impl_->database.reset();
  pad_to_size_in_header(impl_->bytes.get());
}

Fd Writer::take_temporary() { return std::move(impl_->temporary); }

}  // namespace dwell
