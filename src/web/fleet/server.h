// The server of `dwell server`: uploads, questions, the browser view, and the store's upkeep.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "binary/debug_files.h"
#include "fleet/store/cluster.h"

namespace dwell::fleet {

struct ServerOptions {
  HostAndPort address;
  // Where there are none, any program on this machine may do that.
  std::vector<std::string> write_tokens;
  std::vector<std::string> read_tokens;
  std::string certificate;
  std::string private_key;
  std::int64_t uploads_a_minute = 600;  // From one host.
  Retention retention;
  DebugSearch debug;
};

class FleetServer {
 public:
  // Serves until it is destroyed. Throws Error if it cannot listen.
  FleetServer(const ServerOptions& options, Cluster& store);
  ~FleetServer();

  std::string url() const;
  // Call every minute or so. A failure is reported on stderr.
  void keep_up();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace dwell::fleet
