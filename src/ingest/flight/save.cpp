#include "ingest/flight/save.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"
#include "ingest/flight/clipper.h"
#include "ingest/namer.h"
#include "store/writer.h"

namespace dwell::flight {
namespace {

// Each commit has a fixed cost, and each batch takes memory.
constexpr std::size_t kBatchBytes = std::size_t{8} << 20;

std::vector<MetaRow> meta_of(const Excerpt& excerpt) {
  Facts facts = excerpt.facts;
  for (const char* key : {"start_monotonic_ns", "start_realtime_ns"}) {
    facts[key] = std::to_string(parse_integer<Nanos>(facts[key]).value_or(0) + excerpt.from);
  }
  facts["duration_ns"] = std::to_string(excerpt.to - excerpt.from);
  std::vector<MetaRow> rows;
  for (const auto& [key, value] : facts) rows.push_back({key, value});
  return rows;
}

}  // namespace

std::string numbered_path(const std::string& path, unsigned number) {
  constexpr std::string_view kSuffix = ".dwell";
  if (number == 1) return path;
  const std::size_t stem = path.size() - (path.ends_with(kSuffix) ? kSuffix.size() : 0);
  return fmt::format("{}.{}{}", path.substr(0, stem), number, path.substr(stem));
}

SavedWindow save(Excerpt excerpt, const PipelineOptions& options) {
  LossLedger losses;
  for (const Loss& loss : excerpt.losses) losses.add(loss.cause, loss.count, loss.remedy);
  Writer writer(options.output);
  Namer namer(options, losses);
  Clipper clipper(excerpt);
  SavedWindow saved{.path = options.output,
                    .because = excerpt.facts["saved_because"],
                    .from = excerpt.from,
                    .duration = excerpt.to - excerpt.from,
                    .shortened = excerpt.shortened};
  const auto write = [&] {
    Chunk chunk = clipper.take();
    chunk.meta = meta_of(excerpt);
    saved.totals.samples += chunk.samples.size();
    saved.totals.waits += chunk.waits.size();
    writer.write(namer.name(std::move(chunk)));
  };
  for (const auto& chunk : excerpt.chunks) {
    if (clipper.gathered_bytes() >= kBatchBytes) write();
    clipper.add(*chunk);
  }
  write();
  writer.finish();
  namer.late_names();  // None can be new, but it tells of a runtime that wrote no map.

  saved.totals.threads = clipper.threads();
  saved.totals.events = parse_integer<std::uint64_t>(excerpt.facts["trace_events"]).value_or(0);
  saved.totals.losses = losses.all();
  return saved;
}

}  // namespace dwell::flight
