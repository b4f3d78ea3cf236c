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
  thread_ = std::thread([this] { run(); });
}

WritingThread::~WritingThread() {
  if (imported_) {
    const std::lock_guard lock(mutex_);
    queue_.clear();
  }
  join();
}

void WritingThread::wait_for_empty_queue() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [this] { return queue_.empty() || failure_; });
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

void WritingThread::run() {
  pthread_setname_np(pthread_self(), "dwell-writer");
  try {
    while (std::optional<Chunk> chunk = next()) {
      const std::size_t bytes = chunk->bytes();
      writer_->write(namer_.name(std::move(*chunk)));
      backlog_bytes_ -= bytes;
    }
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

void WritingThread::finish() {
  join();
  rethrow_failure();
  writer_->finish();
  add_late_names();
}

void WritingThread::add_late_names() {
  std::vector<LocationRow> locations = namer_.late_names();
  // The map of an imported process was whole when it was first read.
  if (locations.empty() || imported_) return;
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
