// The thread that empties a spool into a server, oldest first, and keeps trying while that is away.
#pragma once

#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <string>
#include <thread>

#include "upload/client.h"
#include "upload/spool.h"

namespace dwell::upload {

class Sender {
 public:
  struct Figures {
    std::uint64_t uploads = 0;
    std::uint64_t bytes = 0;
    std::uint64_t failures = 0;
    std::string trouble;  // Why the last try failed, if it did.
  };

  // The pause between tries doubles up to `longest_pause`.
  Sender(Spool& spool, const FleetClient& client, Nanos longest_pause);
  Sender(const Sender&) = delete;
  Sender& operator=(const Sender&) = delete;
  ~Sender();

  // The spool has more. A pause is not cut short.
  void notify();
  // Tries at once, and returns when the spool is empty, a try fails, or the time is up.
  void flush(Nanos patience);
  Figures figures() const;

 private:
  void run();
  // Returns how long the server asks to be left alone, if the try failed.
  std::optional<Nanos> send(const Spool::Entry& entry);

  Spool& spool_;
  const FleetClient& client_;
  Nanos longest_pause_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  bool has_news_ = true;
  bool flushing_ = false;
  bool closing_ = false;
  Figures figures_;
  std::thread thread_;
};

}  // namespace dwell::upload
