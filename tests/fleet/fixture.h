// Stores and servers of a test's own, on loopback, and small uploads.
#pragma once

#include <gmock/gmock.h>

#include <memory>
#include <optional>

#include "base/json_reader.h"
#include "fleet/store/cluster.h"
#include "support/process.h"
#include "support/scratch.h"
#include "upload/client.h"
#include "upload/tally.h"

namespace dwell::test {

using fleet::kHour;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

inline constexpr Nanos kMinute = 60 * kSecond;

// A folder for DuckDB, or two ClickHouse shards.
class StorePlace {
 public:
  explicit StorePlace(const std::string& kind);

  Words server_options() const;
  std::vector<std::unique_ptr<fleet::Shard>> shards() const;

  // For ClickHouse. Shards count from 1.
  const std::string& urls() const { return urls_; }
  int shard_pid(int number) const;
  void kill_shard(int number) const;
  void start_shards();

  ScratchDir folder;

 private:
  std::string urls_;
  std::vector<std::unique_ptr<Process>> starters_;  // The shards end with these.
};

// Each test runs on both.
class OnBothStores : public testing::TestWithParam<std::string> {
 protected:
  StorePlace place{GetParam()};
};
#define DWELL_ON_BOTH_STORES(Suite)                                               \
  INSTANTIATE_TEST_SUITE_P(Fleet, Suite, testing::Values("duckdb", "clickhouse"), \
                           [](const auto& given) { return given.param; })

class RunningServer {
 public:
  explicit RunningServer(const StorePlace& place, const Words& options = {},
                         const Words& environment = {});
  // Expects it to end cleanly, unless it was killed.
  ~RunningServer();

  void kill();
  // On the same port.
  void start();

  // `dwell WORDS --server URL`.
  Outcome dwell(const Words& words, const Words& environment = {}) const;
  // These two run `dwell fleet WORDS`, and throw if it fails.
  std::string text(const Words& words) const;
  Json json(const Words& words) const;

  upload::FleetClient client(const std::string& token = {}) const;
  bool send(const upload::Upload& upload) const;
  // A page that needs no token.
  std::string page(const std::string& path) const;

  std::string url;

 private:
  Words command_;
  Words environment_;
  std::optional<Process> process_;
};

// The first line that the process prints. Throws if it ends first.
std::string first_line_of(Process& process);
// A page over plain HTTP, with its head.
std::string http_get(const std::string& url);
// One that is free, and that the kernel does not hand out by itself.
int quiet_port();

//   UploadBuilder("db1", start).label("release", "2").running("main;work", 5).build()
class UploadBuilder {
 public:
  UploadBuilder(const std::string& host, Nanos start, Nanos dur = kMinute);

  UploadBuilder& label(const std::string& key, const std::string& value);
  UploadBuilder& running(const std::string& stack, Nanos weight);
  UploadBuilder& waits(const std::string& stack, Nanos dur, int count, bool for_work = false);
  // It is added to the sums too.
  UploadBuilder& stall(const std::string& stack, upload::LongWait wait);
  upload::Upload build() const;

 private:
  std::uint32_t stack_of(const std::string& text);

  upload::Upload upload_;
  upload::StackTable table_;
  upload::SumTally tally_;
};

}  // namespace dwell::test
