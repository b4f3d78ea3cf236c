// Takes an upload from its request to the store.
#pragma once

#include <atomic>
#include <mutex>
#include <unordered_map>

#include "base/semaphore.h"
#include "fleet/frame_namer.h"
#include "fleet/store/cluster.h"

namespace dwell::fleet {

// Any thread may use it.
class Receiver {
 public:
  // A host may send a whole minute's worth at once.
  Receiver(Cluster& store, FrameNamer& namer, std::int64_t uploads_a_minute);

  // 200 once the upload is durable. Throws Error only if the store fails.
  HttpResponse receive(const HttpRequest& request);

  std::atomic<std::uint64_t> stored = 0;
  std::atomic<std::uint64_t> stored_bytes = 0;
  std::atomic<std::uint64_t> repeated = 0;
  std::atomic<std::uint64_t> corrected = 0;

 private:
  upload::Decoded decode(const std::string& body);
  bool is_within_rate(const std::string& host);
  Nanos clock_error(const std::string& host, Nanos lag);

  Cluster& store_;
  FrameNamer& namer_;
  Nanos pace_;
  Semaphore decoders_;  // A small body can unpack to much.
  std::mutex mutex_;
  std::unordered_map<std::string, Nanos> paid_until_;     // By host.
  std::unordered_map<std::string, Nanos> doubtful_lags_;  // Likewise, the latest.
  Nanos last_sweep_ = 0;
};

}  // namespace dwell::fleet
