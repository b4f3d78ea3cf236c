#include "ingest/flight/judge.h"

#include <fmt/core.h>

#include <map>
#include <tuple>
#include <utility>

#include "base/embedded.h"
#include "ingest/namer.h"
#include "ingest/wait_kinds.h"
#include "store/database.h"
#include "store/schema.h"
#include "store/writer.h"

DWELL_EMBEDDED(frame_kinds_sql)

namespace dwell::flight {
namespace {

// Beyond this many it starts afresh, so that its memory is bounded too.
constexpr std::size_t kMostPaths = 20'000;

constexpr const char* kVerdicts = R"(
    WITH asked AS (FROM paths WHERE path_id IN (SELECT path_id FROM wait_rows)),
    own AS (
      SELECT path_id, arg_max(name, (step, depth)) AS name
      FROM (SELECT path_id, unnest(locations) AS location_id,
                   generate_subscripts(locations, 1) AS step FROM asked)
      JOIN frame_kinds USING (location_id) WHERE kind = 'own' GROUP BY path_id)
    SELECT path_id, for_work, (hash(frames) >> 1)::BIGINT, own.name
    FROM asked JOIN stacks USING (stack_id)
    LEFT JOIN wait_kinds USING (stack_id) LEFT JOIN own USING (path_id))";

struct Verdict {
  bool for_work = false;
  std::int64_t place = 0;
  std::string function;
};

// All that a verdict depends on.
using Case = std::tuple<PathId, State, std::optional<std::string>, std::optional<PathId>>;
Case case_of(const WaitRow& row) { return {row.path, row.state, row.syscall, row.waker_path}; }

std::string describe(const WaitRow& row, const Verdict& verdict) {
  std::string text(name_of(row.state));
  if (row.syscall) text += " in " + *row.syscall;
  return verdict.function.empty() ? text : text + " under " + verdict.function;
}

}  // namespace

struct Judge::Impl {
  explicit Impl(const PipelineOptions& options) : namer(options, ignored) {
    std::string sql = fmt::format("{} {}", schema_sql(), views_sql());
    // The views go by these names where they mean the rows before any filter.
    for (const Definition& definition : definitions_in(sql)) {
      sql += fmt::format("CREATE VIEW all_{0} AS FROM {0};\n", definition.name);
    }
    database.query(sql.append(embedded_frame_kinds_sql()).append(wait_kinds_sql()));
  }

  // The batch keeps the names, and those waits that have no verdict yet.
  void decide(Batch batch) {
    std::erase_if(batch.waits,
                  [&](const WaitRow& row) { return !verdicts.try_emplace(case_of(row)).second; });
    batch.losses.clear();
    paths += batch.paths.size();
    write_rows(database, batch);
    if (batch.waits.empty()) return;

    const Result rows = database.query(kVerdicts);
    database.query("TRUNCATE wait_rows");
    std::map<PathId, Verdict> by_path;
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      by_path[static_cast<PathId>(rows.integer(row, 0))] = {
          rows.boolean(row, 1), rows.integer(row, 2), std::string(rows.text(row, 3))};
    }
    for (const WaitRow& row : batch.waits) verdicts[case_of(row)] = by_path[row.path];
  }

  LossLedger ignored;  // A window counts its own cut stacks.
  Namer namer;
  Database database{{{"threads", "1"}}};
  std::map<Case, Verdict> verdicts;
  std::size_t paths = 0;
};

Judge::Judge(PipelineOptions options) : options_(std::move(options)) {}
Judge::~Judge() = default;

std::vector<Stall> Judge::stalls_among(Chunk chunk) {
  if (!impl_ || impl_->paths + impl_->verdicts.size() > kMostPaths) {
    impl_.reset();
    impl_ = std::make_unique<Impl>(options_);
  }
  // In a stripped C library the view knows a join by its waker, which an open wait has yet to get.
  for (Chunk::Wait& wait : chunk.waits) {
    if (wait.joins) wait.waker_stack = chunk.add({.kernel_function = "do_exit"});
  }
  const std::vector<ThreadRow> threads = std::exchange(chunk.threads, {});
  Batch batch = impl_->namer.name(std::move(chunk));
  const std::vector<WaitRow> waits = batch.waits;
  impl_->decide(std::move(batch));

  std::vector<Stall> stalls;
  for (std::size_t i = 0; i < waits.size(); ++i) {
    const WaitRow& row = waits[i];
    const Verdict& verdict = impl_->verdicts.at(case_of(row));
    if (row.state == State::sleeping && verdict.for_work) continue;
    stalls.push_back(
        {threads[i], row.ts, row.dur, row.ended, verdict.place, describe(row, verdict)});
  }
  return stalls;
}

}  // namespace dwell::flight
