#include "http/http.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cstdint>

#include "base/json.h"
#include "base/text.h"

namespace dwell {
namespace {

std::string form_decoded(std::string_view text) {
  std::string spaced(text);
  std::ranges::replace(spaced, '+', ' ');
  return percent_decoded(spaced);
}

}  // namespace

// As in browsers, a % without two hex digits stands for itself.
std::string percent_decoded(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const auto byte = text[at] == '%' && at + 2 < text.size()
                          ? parse_integer<std::uint8_t>(text.substr(at + 1, 2), 16)
                          : std::nullopt;
    plain += byte ? static_cast<char>(*byte) : text[at];
    if (byte) at += 2;
  }
  return plain;
}

std::string_view HttpRequest::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::string_view() : found->second;
}

HttpResponse error_response(int status, std::string_view cause, std::string_view remedy) {
  JsonWriter json;
  json.begin_object().field("error", cause).field("remedy", remedy).end_object();
  return {status, kJsonType, json.take()};
}

void add_form_fields(std::string_view encoded, FormFields& fields) {
  for (const std::string_view field : split(encoded, '&')) {
    if (field.empty()) continue;
    const std::string_view name = field.substr(0, field.find('='));
    const std::string_view value = field.substr(std::min(name.size() + 1, field.size()));
    if (!fields.emplace(form_decoded(name), form_decoded(value)).second) {
      throw UsageError(form_decoded(name) + " is given more than once",
                       "separate the items of a list with commas");
    }
  }
}

std::string form_encoded(const FormFields& fields) {
  std::string text;
  const auto add = [&](const std::string& plain, char end) {
    for (const unsigned char byte : plain) {
      text += std::isalnum(byte) != 0 ? std::string(1, static_cast<char>(byte))
                                      : fmt::format("%{:02x}", byte);
    }
    text += end;
  };
  for (const auto& [name, value] : fields) {
    add(name, '=');
    add(value, '&');
  }
  return text;
}

std::string HostAndPort::text() const {
  return host.find(':') == std::string::npos ? fmt::format("{}:{}", host, port)
                                             : fmt::format("[{}]:{}", host, port);
}

std::optional<HostAndPort> parse_host_and_port(std::string_view text) {
  const std::size_t colon = text.rfind(':');
  const bool has_host = colon != std::string_view::npos;
  std::string_view host = has_host ? text.substr(0, colon) : "";
  const auto port = parse_integer<std::uint16_t>(has_host ? text.substr(colon + 1) : text);
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  if (bracketed) host = host.substr(1, host.size() - 2);
  if (!port || (!bracketed && host.find(':') != std::string_view::npos)) return std::nullopt;
  return HostAndPort{std::string(host), *port};
}

HostAndPort parse_listen_address(std::string_view text) {
  const std::optional<HostAndPort> address = parse_host_and_port(text);
  if (!address) {
    throw UsageError(fmt::format("--listen: '{}' is not HOST:PORT", text),
                     "--listen 127.0.0.1:8080, [::1]:8080, or port 0 for any that is free");
  }
  return {address->host.empty() ? "127.0.0.1" : address->host, address->port};
}

}  // namespace dwell
