// The thread that names chunks and commits them, and the queue that leads to it.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstddef>
#include <deque>
#include <exception>
#include <future>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "ingest/chunk.h"
#include "ingest/namer.h"
#include "ingest/pipeline.h"
#include "store/writer.h"

namespace dwell {

class WritingThread {
 public:
  // Throws Error if the output cannot be written.
  WritingThread(const PipelineOptions& options, LossLedger& losses);
  // Without finish(), still writes what was submitted, unless that is an import.
  ~WritingThread();

  void submit(Chunk chunk);
  // What has been submitted and is not yet in the file.
  std::size_t backlog_bytes() const { return backlog_bytes_.load(std::memory_order_relaxed); }
  // Until only a few chunks wait for the thread, or it has failed.
  void wait_for_room();
  // Throws what ended the thread, if anything has.
  void rethrow_failure();
  // Until the file has been begun. Throws Error if it cannot be.
  void await_file() const { prepared_.get(); }
  // Waits for the backlog and `last` to be written, and closes the file.
  void finish(Chunk last);
  Fd take_temporary() { return writer_->take_temporary(); }

 private:
  void run();
  void write_after_naming();
  void write_while_naming();
  std::optional<Chunk> next();
  void join();
  void add_late_names();

  std::string output_;
  bool imported_;
  std::optional<Writer> writer_;
  std::shared_future<void> prepared_;
  Namer namer_;
  std::atomic<std::size_t> backlog_bytes_ = 0;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Chunk> queue_;
  bool closed_ = false;
  std::exception_ptr failure_;

  std::thread thread_;
};

}  // namespace dwell
