#include "fleet/fixture.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "base/text.h"
#include "upload/codec.h"
#include "web/client.h"

namespace dwell::test {

StorePlace::StorePlace(const std::string& kind) {
  if (kind == "clickhouse") start_shards();
}

void StorePlace::start_shards() {
  const Outcome started =
      starters_
          .emplace_back(std::make_unique<Process>(
              Words{source_path("scripts/clickhouse-cluster"), "start", folder / "shards"}))
          ->wait();
  if (started.status != 0) throw Error(started.err);
  urls_ = trim(started.out);
}

int StorePlace::shard_pid(int number) const {
  return std::stoi(read_file(folder / ("shards/" + std::to_string(number) + "/pid")).value_or(""));
}

void StorePlace::kill_shard(int number) const {
  const std::string pid = std::to_string(shard_pid(number));
  ASSERT_EQ(::kill(shard_pid(number), SIGKILL), 0);
  // Its files are free once its last thread has gone.
  ASSERT_TRUE(eventually([&] {
    std::error_code error;
    const std::filesystem::directory_iterator threads("/proc/" + pid + "/task", error);
    return std::distance(threads, {}) <= 1 &&
           !std::filesystem::exists("/proc/" + pid + "/cwd", error);
  }));
}

Words StorePlace::server_options() const {
  return Words{"--data", folder / "data"} +
         (urls_.empty() ? Words{} : Words{"--clickhouse", urls_});
}

std::vector<std::unique_ptr<fleet::Shard>> StorePlace::shards() const {
  std::vector<std::unique_ptr<fleet::Shard>> all;
  for (const std::string_view url : split(urls_, ',')) {
    all.push_back(url.empty() ? fleet::open_duckdb_shard(folder / "data")
                              : fleet::open_clickhouse_shard(Url::parse(url, "URL"), ""));
  }
  return all;
}

std::string first_line_of(Process& process) {
  const std::string status = "/proc/" + std::to_string(process.pid()) + "/cwd";
  std::error_code error;
  eventually([&] {
    return process.out().find('\n') != std::string::npos || !std::filesystem::exists(status, error);
  });
  const std::string out = process.out();
  if (out.empty()) throw Error("it printed nothing but: " + process.err());
  return out.substr(0, out.find('\n'));
}

std::string http_get(const std::string& url) {
  const Url parts = Url::parse(url, "URL");
  const HttpReply reply = reply_on(
      send_to(parts.address.port,
              "GET " + parts.path + " HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n"));
  return reply.head + reply.body;
}

int quiet_port() {
  for (std::random_device random;;) {
    const auto port = static_cast<std::uint16_t>(10'000 + random() % 20'000);
    const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}};
    if (bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
      return port;
  }
}

RunningServer::RunningServer(const StorePlace& place, const Words& options,
                             const Words& environment)
    : command_(Words{build_path("dwell"), "server", "--listen",
                     "127.0.0.1:" + std::to_string(quiet_port())} +
               place.server_options() + options),
      environment_(environment) {
  start();
}

RunningServer::~RunningServer() {
  if (!process_) return;
  process_->signal(SIGTERM);
  const Outcome outcome = process_->wait();
  EXPECT_EQ(outcome.status, 0) << outcome;
}

void RunningServer::kill() { process_.reset(); }

void RunningServer::start() {
  url = first_line_of(process_.emplace(command_, RunOptions{.environment = environment_}));
}

Outcome RunningServer::dwell(const Words& words, const Words& environment) const {
  return run_dwell(words + Words{"--server", url}, {.environment = environment});
}

std::string RunningServer::text(const Words& words) const {
  const Outcome outcome = dwell(Words{"fleet"} + words);
  if (outcome.status != 0) throw Error(outcome.err);
  return outcome.out;
}

Json RunningServer::json(const Words& words) const {
  if (auto answer = Json::parse(text(words + Words{"--format", "json"}))) return *answer;
  throw Error("the answer is not JSON");
}

upload::FleetClient RunningServer::client(const std::string& token) const {
  return upload::FleetClient({.url = Url::parse(url, "URL"), .token = token});
}

bool RunningServer::send(const upload::Upload& upload) const {
  return client().send(upload::encode(upload), std::nullopt);
}

std::string RunningServer::page(const std::string& path) const { return http_get(url + path); }

UploadBuilder::UploadBuilder(const std::string& host, Nanos start, Nanos dur)
    : upload_{
          .labels = {{"host", host}}, .start = start, .dur = dur, .series = {{.observed = dur}}} {}

UploadBuilder& UploadBuilder::label(const std::string& key, const std::string& value) {
  upload_.series[0].labels[key] = value;
  return *this;
}

std::uint32_t UploadBuilder::stack_of(const std::string& text) {
  upload::Stack stack;
  for (const std::string_view name : split(text, ';'))
    stack.push_back(table_.number_of(upload::StackFrame{std::string(name)}));
  return table_.number_of(stack);
}

UploadBuilder& UploadBuilder::running(const std::string& stack, Nanos weight) {
  tally_.add({stack_of(stack)}, weight);
  return *this;
}

UploadBuilder& UploadBuilder::waits(const std::string& stack, Nanos dur, int count, bool for_work) {
  tally_.add_waits({stack_of(stack), State::sleeping, for_work}, dur, dur * count, count);
  return *this;
}

UploadBuilder& UploadBuilder::stall(const std::string& stack, upload::LongWait wait) {
  wait.stack = stack_of(stack);
  if (wait.ts == 0) wait.ts = upload_.start;
  upload_.series[0].long_waits.push_back(wait);
  return waits(stack, wait.dur, 1);
}

upload::Upload UploadBuilder::build() const {
  upload::Upload upload = upload_;
  upload.series[0].sums = tally_.sums();
  table_.complete(upload);
  return upload;
}

}  // namespace dwell::test
