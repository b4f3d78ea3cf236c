#include "web/client.h"

#include <fmt/core.h>
#include <netinet/in.h>
#include <sys/socket.h>

#include <filesystem>
#include <ostream>
#include <stdexcept>

#include "base/text.h"

namespace dwell::test {

std::ostream& operator<<(std::ostream& stream, const HttpReply& reply) {
  return stream << reply.status << " " << reply.body;
}

Fd send_to(int port, const std::string& bytes) {
  Fd connection(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}};
  if (connect(connection.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      !write_all(connection.get(), bytes)) {
    throw std::runtime_error("cannot reach the server");
  }
  return connection;
}

HttpReply reply_on(const Fd& socket) {
  const std::string text = read_all(socket.get()).value_or("");
  const std::size_t end = text.find("\r\n\r\n");
  if (end == std::string::npos) return {0, text, ""};
  return {parse_integer<int>(text.substr(9, 3)).value_or(0), text.substr(0, end + 2),
          text.substr(end + 4)};
}

RunningUi::RunningUi(const RecordingBuilder& recording, const Words& more, const Words& environment)
    : file(recording.write(folder / "r.dwell")),
      process(Words{build_path("dwell"), "ui", file} + more,
              {.directory = folder.path(),
               .environment = Words{"HOME=" + folder.path()} + environment}) {
  eventually([&] { return process.err().ends_with('\n'); });
  url = split(process.out(), '\n')[0];
  const std::size_t slash = url.find('/', url.rfind(':'));
  if (slash == std::string::npos) throw std::runtime_error("no URL: " + process.err());
  port = std::stoi(url.substr(url.rfind(':') + 1));
  root = url.substr(slash);
}

Fd RunningUi::send(const std::string& path, const std::string& headers) const {
  return send_to(
      port, fmt::format("GET {} HTTP/1.1\r\nConnection: close\r\n{}\r\n", path,
                        headers.empty() ? fmt::format("Host: 127.0.0.1:{}\r\n", port) : headers));
}

Fd RunningUi::begin(const std::string& route, const FormFields& fields) const {
  const std::string body = form_encoded(fields);
  return send_to(port, fmt::format("POST {}api/{} HTTP/1.1\r\nHost: localhost\r\n"
                                   "Connection: close\r\nContent-Length: {}\r\n\r\n{}",
                                   root, route, body.size(), body));
}

std::string RunningUi::children() const {
  std::string pids;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const std::string status = read_file(entry.path() / "status").value_or("");
    if (status.find(fmt::format("\nPPid:\t{}\n", process.pid())) != std::string::npos) {
      pids += entry.path().filename().string() + " ";
    }
  }
  return pids;
}

}  // namespace dwell::test
