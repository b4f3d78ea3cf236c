// Usage: roll_up_store FOLDER | URL[,URL]
//
// Does at once what a server does once the hour is over, so that a simulated day which arrived
// within minutes is stored as a real one would be. A server of the folder must not be running.
#include "base/text.h"
#include "fleet/store/cluster.h"

int main(int argc, char** argv) {
  using namespace dwell;
  if (argc != 2) return 2;
  std::vector<std::unique_ptr<fleet::Shard>> shards;
  for (const std::string_view place : split(argv[1], ',')) {
    shards.push_back(place.starts_with("http")
                         ? fleet::open_clickhouse_shard(Url::parse(place, "URL"), "")
                         : fleet::open_duckdb_shard(std::string(place)));
  }
  fleet::Cluster(std::move(shards), [] { return 2 * fleet::kHour; }).keep_up({});
}
