#include "cli/fleet/connection.h"

#include <fmt/core.h>

#include <algorithm>
#include <cerrno>

#include "base/fd.h"
#include "base/messages.h"
#include "base/text.h"
#include "cli/user_files.h"
#include "http/sockets.h"
#include "upload/codec.h"

namespace dwell {

std::vector<Option> with_server_options(std::vector<Option> own) {
  own.push_back({"--server", "URL", "That of dwell server. Default: DWELL_SERVER."});
  own.push_back(
      {"--token-file", "FILE", "Holds the server's token. Default: the token in DWELL_TOKEN."});
  own.push_back({"--ca-file", "FILE", "Trust these certificates in place of the system's."});
  return own;
}

std::vector<std::string> tokens_of(const Arguments& arguments, const std::string& option,
                                   const char* variable) {
  const std::optional<std::string> path = arguments.text(option);
  const std::optional<std::string> bytes = path ? read_file(*path) : environment(variable);
  const std::string source = path.value_or(variable);
  if (!bytes) throw Error(fmt::format("cannot read {}: {}", source, errno_text(errno)));
  const std::string text = plain_text(*bytes);
  std::vector<std::string> tokens;
  for (const std::string_view line : split(text, '\n')) {
    const std::string_view token = trim(line);
    if (token.empty() || (path && token.starts_with('#'))) continue;
    // The HTTP library would decode a % in a header.
    if (!std::ranges::all_of(
            token, [](char letter) { return letter > ' ' && letter <= '~' && letter != '%'; })) {
      throw Error(source + " holds a token with a space, a % or a letter that is not ASCII",
                  "openssl rand -hex 20");
    }
    tokens.emplace_back(token);
  }
  if (path && tokens.empty())
    throw Error(source + " holds no token", "openssl rand -hex 20 >" + source);
  return tokens;
}

HttpClient::Options connection_of(const Arguments& arguments) {
  const std::string server = arguments.text("--server").value_or(environment("DWELL_SERVER"));
  if (server.empty()) throw UsageError("no server is given", "--server URL, or set DWELL_SERVER");
  HttpClient::Options options{.url = Url::parse(server, "--server"),
                              .authorities = arguments.text("--ca-file").value_or("")};
  const std::vector<std::string> tokens = tokens_of(arguments, "--token-file", "DWELL_TOKEN");
  if (tokens.empty()) return options;
  options.token = tokens.front();
  if (!options.url.secure && !names_loopback(options.url.address.host)) {
    warn("the token crosses the network unencrypted", "an https:// URL");
  }
  return options;
}

Option label_option() {
  return {"--label", "KEY=VALUE", "Add a label, or override one such as host.", {}, true};
}

upload::Labels labels_of(const Arguments& arguments) {
  constexpr std::size_t kOwn = 6;
  const upload::UploadLimits limits;
  upload::Labels labels;
  for (const std::string& given : arguments.all("--label")) {
    const std::string text = valid_utf8(given);
    const std::size_t sign = text.find('=');
    if (sign == std::string::npos || sign == 0 || text[sign - 1] == '!' || text == "host=") {
      throw UsageError(fmt::format("--label: '{}' is not KEY=VALUE", text), "--label release=2.4");
    }
    if (text.size() > limits.label_bytes)
      throw UsageError(fmt::format("--label: one is longer than {} bytes", limits.label_bytes));
    if (!labels.emplace(text.substr(0, sign), text.substr(sign + 1)).second) {
      throw UsageError(fmt::format("--label: {} is given more than once", text.substr(0, sign)));
    }
  }
  if (labels.size() + kOwn > limits.labels) {
    throw UsageError(fmt::format("--label: more than {} labels are given", limits.labels - kOwn));
  }
  return labels;
}

}  // namespace dwell
