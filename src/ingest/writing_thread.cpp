#include "ingest/writing_thread.h"

#include <malloc.h>
#include <pthread.h>

#include "base/error.h"
#include "base/messages.h"
#include "ingest/renaming.h"
#include "ingest/signals_blocked.h"

namespace dwell {

WritingThread::WritingThread(const PipelineOptions& options, LossLedger& losses)
    : output_(options.output), imported_(options.imported), namer_(options, losses) {
  const SignalsBlocked blocked;  // For the database's threads too.
  writer_.emplace(output_, !imported_          ? Publication::at_first_write
                           : options.temporary ? Publication::never
                                               : Publication::at_finish);
  prepared_ = std::async(std::launch::async, [this] { writer_->prepare(); });
  thread_ = std::thread([this] { run(); });
}

WritingThread::~WritingThread() {
  if (imported_) {
    const std::lock_guard lock(mutex_);
    queue_.clear();
  }
  join();
}

// The reader can so go on while the first chunk's debug files are unpacked.
void WritingThread::wait_for_room() {
  constexpr std::size_t kMostQueued = 4;
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return queue_.size() < kMostQueued || failure_; });
}

void WritingThread::submit(Chunk chunk) {
  backlog_bytes_ += chunk.bytes();
  const std::lock_guard lock(mutex_);
  queue_.push_back(std::move(chunk));
  changed_.notify_one();
}

std::optional<Chunk> WritingThread::next() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return closed_ || !queue_.empty(); });
  if (queue_.empty()) return std::nullopt;
  Chunk chunk = std::move(queue_.front());
  queue_.pop_front();
  changed_.notify_one();
  return chunk;
}

void WritingThread::write_after_naming() {
  std::shared_future(prepared_).get();
  while (std::optional<Chunk> chunk = next()) {
    const std::size_t bytes = chunk->bytes();
    writer_->write(namer_.name(std::move(*chunk)));
    backlog_bytes_ -= bytes;
  }
}

// An import is to be quick, and may take more memory and CPUs than a recorder.
void WritingThread::write_while_naming() {
  std::shared_future<void> writing = prepared_;
  while (std::optional<Chunk> chunk = next()) {
    backlog_bytes_ -= chunk->bytes();
    Batch batch = namer_.name(std::move(*chunk));
    writing.get();
    writing = std::async(std::launch::async, [this, named = std::move(batch)]() mutable {
      writer_->write(std::exchange(named, {}));
    });
  }
  writing.get();
}

void WritingThread::run() {
  pthread_setname_np(pthread_self(), "dwell-writer");
  try {
    imported_ ? write_while_naming() : write_after_naming();
  } catch (...) {
    const std::lock_guard lock(mutex_);
    failure_ = std::current_exception();
    changed_.notify_one();
  }
}

void WritingThread::rethrow_failure() {
  const std::lock_guard lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
}

void WritingThread::join() {
  {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }
  if (thread_.joinable()) thread_.join();
}

void WritingThread::finish(Chunk last) {
  if (imported_) submit(std::exchange(last, {}));
  join();
  rethrow_failure();
  if (!imported_) {
    writer_->finish(namer_.name(std::move(last)));
    return add_late_names();
  }
  // The map of an imported process was whole when it was first read, so no name can be new. This
  // tells of maps that were missing, and frees the symbols, while the last rows are compressed.
  const std::future<void> freeing = std::async(std::launch::async, [this] { namer_.late_names(); });
  writer_->finish();
}

void WritingThread::add_late_names() {
  std::vector<LocationRow> locations = namer_.late_names();
  if (locations.empty()) return;
  malloc_trim(0);  // What the other thread has freed is in its own arena, of no use to this one.
  try {
    const Revision revision = rename_locations(Recording(output_), std::move(locations));
    revise_recording(output_, revision);
  } catch (const Error& error) {
    // The recording is whole without them.
    warn(std::string("frames in generated code lack names: ") + error.what());
  }
}

}  // namespace dwell
