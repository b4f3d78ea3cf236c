// A `dwell ui` of a test's own, and a client that sends exactly the bytes that it is given.
#pragma once

#include <iosfwd>
#include <string>

#include "base/fd.h"
#include "http/http.h"
#include "recordings/builder.h"
#include "support/process.h"
#include "support/scratch.h"

namespace dwell::test {

struct HttpReply {
  int status = 0;
  std::string head;
  std::string body;
};
std::ostream& operator<<(std::ostream& stream, const HttpReply& reply);

// Connects to 127.0.0.1.
Fd send_to(int port, const std::string& bytes);
// Reads until the server hangs up.
HttpReply reply_on(const Fd& socket);

class RunningUi {
 public:
  explicit RunningUi(const RecordingBuilder& recording, const Words& more = {"--no-open"},
                     const Words& environment = {});

  // `headers` each end in \r\n. Without any, Host is the server's.
  Fd send(const std::string& path, const std::string& headers = "") const;
  HttpReply get(const std::string& path, const std::string& headers = "") const {
    return reply_on(send(path, headers));
  }
  // A POST to api/ROUTE.
  Fd begin(const std::string& route, const FormFields& fields) const;
  HttpReply api(const std::string& route, const FormFields& fields = {}) const {
    return reply_on(begin(route, fields));
  }
  // The process ids, separated by spaces.
  std::string children() const;

  ScratchDir folder;
  std::string file;
  Process process;
  std::string url;
  int port = 0;
  std::string root;  // "/TOKEN/"
};

}  // namespace dwell::test
