#include "ingest/pipeline.h"

#include <algorithm>

#include "base/error.h"
#include "ingest/collector.h"
#include "ingest/loss_ledger.h"
#include "ingest/open_waits.h"
#include "ingest/writing_thread.h"

namespace dwell {
namespace {

constexpr Nanos kCommitInterval = kSecond;
// A batch with its names spelt out is some ten times the size of its chunk.
constexpr std::size_t kLargeChunkBytes = std::size_t{2} << 20;
constexpr std::size_t kLargeTraceBytes = std::size_t{32} << 20;
// An import's chunks grow: small ones let the writer start sooner, and large ones cost it less.
constexpr std::size_t kFirstImportedChunkBytes = std::size_t{2} << 20;
constexpr std::size_t kImportedChunkBytes = std::size_t{16} << 20;

}  // namespace

struct Pipeline::Impl {
  explicit Impl(const PipelineOptions& options)
      : queue_bytes(options.queue_bytes),
        imported(options.imported),
        losses(options.imported),
        collector(options, losses),
        writing(options, losses) {}

  // It goes by sizes and never by the clock, so that a file always gives the same recording.
  void pass_on_imported() {
    if (collector.gathered_bytes() < std::min(chunk_bytes, queue_bytes) &&
        collector.gathered().stack_bytes() < kLargeChunkBytes) {
      return;
    }
    chunk_bytes = std::min(chunk_bytes + chunk_bytes / 8, kImportedChunkBytes);
    writing.wait_for_room();
    collector.forget_the_past();
    writing.submit(collector.take_chunk());
  }

  std::size_t queue_bytes;
  std::size_t chunk_bytes = kFirstImportedChunkBytes;
  bool imported;
  LossLedger losses;
  Collector collector;
  OpenWaits open_waits{collector};
  WritingThread writing;
  std::optional<Nanos> last_round;
};

Pipeline::Pipeline(const PipelineOptions& options) : impl_(std::make_unique<Impl>(options)) {}
Pipeline::~Pipeline() = default;

Sink& Pipeline::sink() { return impl_->collector; }
void Pipeline::await_file() { impl_->writing.await_file(); }
PipelineTotals Pipeline::totals() const { return impl_->collector.totals(); }

void Pipeline::tick(Previewer* previewer) {
  Collector& collector = impl_->collector;
  WritingThread& writing = impl_->writing;
  writing.rethrow_failure();
  if (!collector.begun()) return;
  if (impl_->imported) return impl_->pass_on_imported();

  const Nanos now = monotonic_now();
  // The first commit comes at once: it claims the name, and moves the file out of its draft folder.
  const bool due = !impl_->last_round || now - *impl_->last_round >= kCommitInterval;
  if (due) {
    impl_->last_round = now;
    collector.forget_the_past();
    // A wait is told of only once, so there must be room for it.
    const bool has_room =
        writing.backlog_bytes() + collector.gathered_bytes() < impl_->queue_bytes / 2;
    if (previewer != nullptr && has_room) impl_->open_waits.look(now, *previewer);
  }
  // Each commit has a fixed cost, so a writer that lags gets fewer and larger ones.
  const std::size_t trace_bytes = collector.gathered_trace_bytes();
  const bool large =
      collector.gathered_bytes() - trace_bytes >= std::min(kLargeChunkBytes, impl_->queue_bytes) ||
      trace_bytes >= kLargeTraceBytes;
  if (large || (due && writing.backlog_bytes() == 0)) {
    Chunk chunk = collector.take_chunk();
    impl_->open_waits.add_changes(monotonic_now(), chunk);
    writing.submit(std::move(chunk));
  }
  collector.set_room(impl_->queue_bytes - std::min(writing.backlog_bytes(), impl_->queue_bytes));
}

void Pipeline::finish(Nanos ts) {
  if (impl_->imported && !impl_->collector.begun()) impl_->collector.begin(ts);
  DWELL_CHECK(impl_->collector.begun());
  impl_->collector.end(ts);
  Chunk chunk = impl_->collector.take_chunk();
  impl_->open_waits.end(chunk);
  impl_->writing.finish(std::move(chunk));
}

Fd Pipeline::take_temporary() { return impl_->writing.take_temporary(); }

}  // namespace dwell
