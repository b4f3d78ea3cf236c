#include "web/fleet/server.h"

#include <strings.h>

#include <algorithm>

#include "base/json.h"
#include "base/messages.h"
#include "base/text.h"
#include "http/metrics.h"
#include "http/server.h"
#include "upload/protocol.h"
#include "web/assets.h"
#include "web/fleet/receiver.h"
#include "web/fleet/route.h"
#include "web/guard.h"

namespace dwell::fleet {
namespace {

// An upload holds a thread until its commit, which it shares with the others.
constexpr std::size_t kConnections = 256;

std::string_view token_of(const HttpRequest& request) {
  std::string_view header = request.header("authorization");
  return strcasecmp(std::string(take_word(header)).c_str(), "bearer") == 0 ? trim(header) : "";
}

bool is_among(std::string_view token, const std::vector<std::string>& tokens) {
  return std::ranges::count_if(
             tokens, [&](const std::string& one) { return matches_secret(token, one); }) > 0;
}

}  // namespace

struct FleetServer::Impl {
  Impl(const ServerOptions& given, Cluster& cluster)
      : options(given),
        store(cluster),
        namer(given.debug),
        receiver(store, namer, given.uploads_a_minute),
        server({.address = given.address,
                .most_body_bytes = upload::UploadLimits().body_bytes,
                .connections = kConnections,
                .keep_alive = false,
                .headers = protective_headers(),
                .certificate = given.certificate,
                .private_key = given.private_key,
                .admit = [this](const HttpRequest& request) { admit(request); },
                .answered = [this](int status) { count(status); }},
               [this](const HttpRequest& request) { return answer(request); }) {}

  // The page, its files, /healthz and /metrics say nothing of the fleet's programs, and are open.
  void admit(const HttpRequest& request) const {
    const bool writes = request.path == upload::kUploadPath;
    if (!writes && !request.path.starts_with(upload::kQuestionPath)) {
      if (request.method == "POST")
        throw HttpError(404, "there is no such route", "the URL that dwell server printed");
      return;
    }
    const std::vector<std::string>& tokens = writes ? options.write_tokens : options.read_tokens;
    // A token is sent by nothing but its holder. Without one, a stranger's page could use a
    // browser.
    if (tokens.empty()) return check_sender(request, options.address.host);
    const std::string_view token = token_of(request);
    if (is_among(token, tokens)) return;
    const std::string purpose = writes ? "writing" : "reading";
    const std::string remedy = "the token for " + purpose + ", in DWELL_TOKEN or --token-file";
    if (is_among(token, writes ? options.read_tokens : options.write_tokens)) {
      throw HttpError(403, "that token is not for " + purpose, remedy);
    }
    throw HttpError(
        401, token.empty() ? "the server needs a token" : "the server does not know that token",
        remedy);
  }

  void count(int status) {
    const std::lock_guard lock(mutex);
    ++statuses[std::to_string(status)];
  }

  HttpResponse route(const HttpRequest& request) {
    const std::string_view path = request.path;
    if (path == upload::kUploadPath) {
      if (request.method != "POST") throw HttpError(405, "an upload is a POST");
      return receiver.receive(request);
    }
    if (const std::string_view lead = upload::kQuestionPath; path.starts_with(lead)) {
      return answer_question(store, namer, path.substr(lead.size()), request);
    }
    if (path == "/metrics") return metrics();
    if (path == "/healthz") return health();
    const auto asset =
        find_asset(Application::fleet, path.substr(std::min<std::size_t>(path.size(), 1)));
    if (!asset)
      throw HttpError(404, "there is no such page", "open the URL that dwell server printed");
    return {200, std::string(asset->content_type), std::string(asset->bytes)};
  }

  // Whatever the store cannot do now, it may do later.
  HttpResponse answer(const HttpRequest& request) {
    try {
      return route(request);
    } catch (const HttpError&) {
      throw;
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      warn(error.what(), error.remedy());
      throw HttpError(503, error.what(), error.remedy());
    }
  }

  // While any shard answers, a load balancer should go on sending its hosts' uploads here.
  HttpResponse health() {
    const std::size_t down = store.shards_down();
    if (down == store.shards()) throw HttpError(503, "the store does not answer");
    JsonWriter json;
    json.begin_object().field("status", down == 0 ? "ok" : "degraded").field("shards_down", down);
    return {200, kJsonType, json.end_object().take()};
  }

  HttpResponse metrics() {
    const std::size_t down = store.shards_down();
    const auto real = [](std::uint64_t number) { return static_cast<double>(number); };
    const std::lock_guard lock(mutex);
    return MetricsPage()
        .counter("dwell_server_uploads_total", "Uploads that were stored.", real(receiver.stored))
        .counter("dwell_server_uploaded_bytes_total", "Their size.", real(receiver.stored_bytes))
        .counter("dwell_server_repeated_uploads_total", "Uploads that had been stored before.",
                 real(receiver.repeated))
        .counter("dwell_server_corrected_uploads_total",
                 "Uploads from a host whose clock is wrong.", real(receiver.corrected))
        .counter("dwell_server_responses_total", "Responses to all requests.", "status", statuses)
        .counter("dwell_server_upkeep_failures_total", "Failures to roll up or to remove old data.",
                 real(upkeep_failures))
        .gauge("dwell_server_shards_down", "Shards that do not answer.", real(down))
        .response();
  }

  ServerOptions options;
  Cluster& store;
  FrameNamer namer;
  Receiver receiver;
  std::mutex mutex;
  std::map<std::string, double> statuses;
  std::atomic<std::uint64_t> upkeep_failures = 0;
  HttpServer server;  // Last, since its threads use the others.
};

FleetServer::FleetServer(const ServerOptions& options, Cluster& store)
    : impl_(std::make_unique<Impl>(options, store)) {}
FleetServer::~FleetServer() = default;

std::string FleetServer::url() const { return impl_->server.origin(); }

void FleetServer::keep_up() {
  try {
    impl_->store.keep_up(impl_->options.retention);
  } catch (const Error& error) {
    ++impl_->upkeep_failures;
    warn(std::string("cannot roll up or remove old data: ") + error.what(), error.remedy());
  }
}

}  // namespace dwell::fleet
