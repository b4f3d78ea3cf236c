#include "web/ui_server.h"

#include "http/server.h"
#include "web/api.h"
#include "web/assets.h"
#include "web/guard.h"

namespace dwell {

struct UiServer::Impl {
  Impl(const HostAndPort& address, Recording main, std::optional<Recording> other,
       QueryLimits limits)
      : file(std::move(main)),
        baseline(other ? std::make_unique<ServedFile>(*std::move(other)) : nullptr),
        listen_host(address.host),
        api(all_routes(), file, baseline.get(), limits),
        server({.address = address, .headers = protective_headers()},
               [this](const HttpRequest& request) { return answer(request); }) {}

  HttpResponse answer(const HttpRequest& request) {
    check_sender(request, listen_host);
    if (guard.leads_to_root(request.path)) {
      return {.status = 303, .headers = {{"Location", guard.root()}}};
    }
    const std::string_view name = guard.within_root(request.path);
    constexpr std::string_view kApi = "api/";
    if (name.starts_with(kApi)) return api.answer(name.substr(kApi.size()), request);
    const std::optional<WebAsset> asset = find_asset(Application::recording, name);
    if (!asset) throw HttpError(404, "there is no such page", "open the URL that dwell ui printed");
    return {200, std::string(asset->content_type), std::string(asset->bytes)};
  }

  ServedFile file;
  std::unique_ptr<ServedFile> baseline;
  std::string listen_host;
  AccessGuard guard;
  JsonApi api;
  HttpServer server;  // Last, since its threads use the others.
};

UiServer::UiServer(const HostAndPort& address, Recording file, std::optional<Recording> baseline,
                   QueryLimits limits)
    : impl_(std::make_unique<Impl>(address, std::move(file), std::move(baseline), limits)) {}

UiServer::~UiServer() {
  impl_->file.close();
  if (impl_->baseline) impl_->baseline->close();
}

std::string UiServer::url() const { return impl_->server.origin() + impl_->guard.root(); }
std::string UiServer::launch_url() const {
  return impl_->server.origin() + impl_->guard.launch_path();
}
int UiServer::port() const { return impl_->server.address().port; }
bool UiServer::on_loopback() const { return impl_->server.on_loopback(); }

}  // namespace dwell
