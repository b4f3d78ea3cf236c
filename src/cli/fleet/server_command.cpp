#include <fmt/core.h>
#include <poll.h>

#include <algorithm>
#include <random>

#include "base/messages.h"
#include "base/text.h"
#include "cli/fleet/connection.h"
#include "cli/standard_output.h"
#include "cli/user_files.h"
#include "http/sockets.h"
#include "os/machine.h"
#include "os/stop_signals.h"
#include "web/fleet/server.h"

namespace dwell {
namespace {

fleet::Retention retention_of(const Arguments& arguments) {
  fleet::Retention kept;
  kept.hours = arguments.duration("--retain").value_or(kept.hours);
  kept.intervals =
      arguments.duration("--retain-intervals").value_or(std::min(kept.intervals, kept.hours));
  kept.long_waits =
      arguments.duration("--retain-waits").value_or(std::max(kept.long_waits, kept.hours));
  kept.flights = arguments.duration("--retain-flights").value_or(kept.flights);
  if (kept.intervals > kept.hours)
    throw UsageError("--retain-intervals is longer than --retain", "raise --retain too");
  return kept;
}

void check_safety(const fleet::ServerOptions& options) {
  if (std::ranges::find_first_of(options.write_tokens, options.read_tokens) !=
      options.write_tokens.end()) {
    throw UsageError(
        "a token is for both writing and reading, so any agent could read the whole fleet",
        "make another: openssl rand -hex 20");
  }
  if (options.certificate.empty() != options.private_key.empty())
    throw UsageError("--tls-cert and --tls-key go together");
  if (names_loopback(options.address.host)) return;
  if (options.write_tokens.empty() || options.read_tokens.empty()) {
    throw UsageError(
        fmt::format("refusing to listen on {} without tokens for writing and for reading",
                    options.address.text()),
        "--write-token-file FILE --read-token-file FILE, each from: openssl rand -hex 20");
  }
  if (options.certificate.empty())
    warn("tokens and stacks cross the network unencrypted", "--tls-cert FILE --tls-key FILE");
}

std::vector<std::unique_ptr<fleet::Shard>> shards_of(const Arguments& arguments) {
  std::vector<std::unique_ptr<fleet::Shard>> shards;
  std::vector<std::string> lists = arguments.all("--clickhouse");
  if (lists.empty() && !environment("DWELL_CLICKHOUSE").empty())
    lists = {environment("DWELL_CLICKHOUSE")};
  for (const std::string& list : lists) {
    for (const std::string_view url : split(list, ',')) {
      shards.push_back(fleet::open_clickhouse_shard(Url::parse(url, "--clickhouse"),
                                                    arguments.text("--ca-file").value_or("")));
      if (std::ranges::count(shards, shards.back()->name(), &fleet::Shard::name) > 1) {
        throw UsageError("--clickhouse: " + shards.back()->name() + " is given twice");
      }
    }
  }
  if (!shards.empty()) return shards;
  const std::optional<std::string> folder = arguments.text("--data");
  if (!folder)
    throw UsageError("the server needs a place for its data", "--data DIR, or --clickhouse URL");
  shards.push_back(fleet::open_duckdb_shard(*folder));
  return shards;
}

int run_server(const Arguments& arguments) {
  const fleet::ServerOptions options{
      .address = parse_listen_address(arguments.text("--listen").value_or("7420")),
      .write_tokens = tokens_of(arguments, "--write-token-file", "DWELL_WRITE_TOKEN"),
      .read_tokens = tokens_of(arguments, "--read-token-file", "DWELL_READ_TOKEN"),
      .certificate = arguments.text("--tls-cert").value_or(""),
      .private_key = arguments.text("--tls-key").value_or(""),
      .uploads_a_minute = arguments.integer("--rate", 1, 100'000'000).value_or(600),
      .retention = retention_of(arguments),
      .debug = {.directories = arguments.all("--debug-dir")}};
  check_safety(options);
  allow_many_open_files();
  fleet::Cluster store(shards_of(arguments));
  try {
    store.check();
  } catch (const NoAnswer& error) {
    warn(std::string(error.what()) + "; until it is back, questions fail and its hosts spool",
         error.remedy());
  }
  catch_stop_signals();
  fleet::FleetServer server(options, store);
  write_stdout(server.url() + "\n");
  flush_stdout();
  say("serving uploads, the fleet commands and the browser view; Ctrl-C stops");

  // At random, so that servers which share a store seldom do the same work.
  std::minstd_rand random(std::random_device{}());
  for (Nanos next = monotonic_now() + kSecond; !take_stop_request(); poll(nullptr, 0, 200)) {
    if (monotonic_now() < next) continue;
    server.keep_up();
    next =
        monotonic_now() + std::uniform_int_distribution<Nanos>(60 * kSecond, 240 * kSecond)(random);
  }
  let_stop_signals_kill(0);
  return 0;
}

}  // namespace

Command server_command() {
  return {
      .name = "server",
      .summary = "Keep a fleet's uploads, and answer questions about them",
      .description =
          "Takes the uploads of agent and push, and serves the fleet commands, a browser view, "
          "/healthz and /metrics. The first line of stdout is its URL.\n\n"
          "Off loopback it needs tokens for writing and for reading. A file may hold several, one "
          "on each line.",
      .options =
          {{"--data", "DIR", "Where the embedded store lies."},
           {"--clickhouse",
            "URL[,URL]",
            "Use these ClickHouse servers instead, one for each shard. Default: DWELL_CLICKHOUSE.",
            {},
            true},
           {"--ca-file", "FILE", "Trust these certificates for them, in place of the system's."},
           {"--listen", "HOST:PORT", "Where to listen. Default: 127.0.0.1:7420."},
           {"--write-token-file", "FILE", "Tokens that may upload. Default: DWELL_WRITE_TOKEN."},
           {"--read-token-file", "FILE", "Tokens that may ask. Default: DWELL_READ_TOKEN."},
           {"--tls-cert", "FILE", "Speak HTTPS, with this chain of certificates."},
           {"--tls-key", "FILE", "Its private key."},
           {"--debug-dir", "DIR", "Look here for the debug files of stripped binaries.", {}, true},
           {"--rate", "N", "Uploads a minute that one host may send. Default: 600."},
           {"--retain", "DURATION", "Keep sums this long. Default: 30d."},
           {"--retain-intervals", "DURATION",
            "After this, keep them only by the hour. Default: 2d."},
           {"--retain-waits", "DURATION", "Keep long waits this long. Default: 180d."},
           {"--retain-flights", "DURATION", "Keep flight recordings this long. Default: 30d."}},
      .examples =
          {{"dwell server --data fleet", "Serve this machine's agents."},
           {"dwell server --clickhouse http://ch1:8123,http://ch2:8123 --listen 0.0.0.0:7420 "
            "--write-token-file w --read-token-file r --tls-cert cert.pem --tls-key key.pem",
            "Serve a fleet from two shards."}},
      .run = run_server};
}

}  // namespace dwell
