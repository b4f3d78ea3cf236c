// Who `dwell ui` answers. ui/tests/safety.test.ts checks the same from within Chromium.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"
#include "web/client.h"
#include "web/guard.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;
using testing::MatchesRegex;
using testing::Not;

RecordingBuilder one_sample() { return RecordingBuilder().sample(7, 0, 100, "main"); }

TEST(UiSafety, ListensOnLoopbackWithANewTokenEachTime) {
  const RunningUi one(one_sample());
  const RunningUi other(one_sample());
  EXPECT_THAT(one.url, MatchesRegex("http://127\\.0\\.0\\.1:[0-9]+/[0-9a-f]{32}/"));
  EXPECT_NE(one.root, other.root);
  EXPECT_THAT(read_file("/proc/net/tcp").value_or(""),
              HasSubstr(fmt::format("0100007F:{:04X} 00000000:0000 0A", one.port)));
  EXPECT_EQ(one.get(other.root).status, 403);
}

TEST(UiSafety, AnswersNothingWithoutTheToken) {
  const RunningUi ui(one_sample());
  std::string near_miss = ui.root;
  near_miss[32] ^= 1;
  for (const std::string& path : Words{"/", "/index.html", "/api/routes", "//api/routes", near_miss,
                                       ui.root.substr(0, 32), "/x" + ui.root}) {
    const HttpReply reply = ui.get(path);
    EXPECT_EQ(reply.status, 403) << path;
    EXPECT_THAT(reply.head + reply.body, Not(HasSubstr(ui.root.substr(1, 32))));
  }
  EXPECT_EQ(ui.get(ui.root).status, 200);
  EXPECT_EQ(ui.get(ui.root + "api/routes").status, 200);
  EXPECT_THAT(ui.get(ui.root.substr(0, 33)).head, HasSubstr("Location: " + ui.root));
  EXPECT_EQ(ui.get(ui.root + "../r.dwell").status, 404);
  EXPECT_EQ(ui.get(ui.root + "r.dwell").status, 404);
}

TEST(UiSafety, ChecksHostAndOriginButNotATunnelsPort) {
  const RunningUi ui(one_sample());
  const auto status = [&](const std::string& headers) {
    return ui.get(ui.root + "api/routes", headers + "\r\n").status;
  };
  EXPECT_EQ(status(std::string("Host: localhost") + '\0' + ".other.test"), 403);
  for (const std::string host : {"localhost:9", "LOCALHOST", "127.0.0.1:9", "[::1]:9"}) {
    EXPECT_EQ(status("Host: " + host), 200) << host;
    EXPECT_EQ(status(fmt::format("Host: {0}\r\nOrigin: http://{0}", host)), 200) << host;
  }
  for (const std::string headers :
       {"Accept: */*", "Host: other.test", "Host: localhost.other.test",
        "Host: 127.0.0.1.other.test", "Host: 192.0.2.1", "Host: localhost\r\nHost: other.test",
        "Host: localhost:9\r\nOrigin: http://other.test",
        "Host: localhost:9\r\nOrigin: http://localhost:10", "Host: localhost\r\nOrigin: null",
        "Host: localhost\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Dest: script"}) {
    EXPECT_EQ(status(headers), 403) << headers;
  }
  // A link in a chat or a ticket.
  EXPECT_EQ(status("Host: localhost\r\nSec-Fetch-Site: cross-site\r\nSec-Fetch-Dest: document"),
            200);
}

TEST(UiSafety, AnswersForTheHostThatItWasToldToListenOn) {
  const auto check = [](const std::string& listen, const std::string& host) {
    check_sender({.headers = {{"host", host}}}, listen);
  };
  EXPECT_NO_THROW(check("build.test", "build.test:80"));
  EXPECT_NO_THROW(check("0.0.0.0", "192.0.2.1:80"));
  EXPECT_THROW(check("0.0.0.0", "build.test:80"), HttpError);
  EXPECT_THROW(check("build.test", "other.test:80"), HttpError);
}

TEST(UiSafety, EveryResponseConfinesThePage) {
  const RunningUi ui(one_sample());
  for (const std::string& path : Words{ui.root, ui.root + "api/routes", ui.root + "nothing", "/"}) {
    const std::string head = ui.get(path).head;
    EXPECT_THAT(head, HasSubstr("Content-Security-Policy: default-src 'none'; script-src 'self';"));
    EXPECT_THAT(head, HasSubstr("frame-ancestors 'none'"));
    EXPECT_THAT(head, HasSubstr("Referrer-Policy: same-origin"));
    EXPECT_THAT(head, HasSubstr("X-Content-Type-Options: nosniff"));
    EXPECT_THAT(head, Not(HasSubstr("Access-Control")));
  }
}

TEST(UiSafety, TheBrowsersCommandLineHasAnAddressThatWorksOnce) {
  const ScratchDir tools;
  const std::string script = tools.write("browser", "echo \"$1\" >" + tools / "opened");
  const RunningUi ui(one_sample(), {}, {"BROWSER=no-such-browser:sh " + script});
  std::string opened;
  ASSERT_TRUE(eventually([&] {
    opened = read_file(tools / "opened").value_or("");
    return opened.ends_with('\n');
  }));
  EXPECT_THAT(opened, Not(HasSubstr(ui.root.substr(1, 32))));
  const std::string path(trim(opened.substr(opened.rfind('/'))));
  EXPECT_THAT(ui.get(path).head, HasSubstr("Location: " + ui.root));
  EXPECT_EQ(ui.get(path).status, 403);
}

TEST(UiSafety, BoundsWhatItIsSent) {
  const RunningUi ui(one_sample());
  EXPECT_EQ(ui.api("routes", {{"slot", std::string(1'100'000, 'x')}}).status, 413);
  EXPECT_EQ(ui.api("routes", {{"slot", std::string(100'000, 'x')}}).status, 200);
  EXPECT_THAT(ui.get(ui.root + "api/routes?slot=" + std::string(9000, 'x')).body,
              HasSubstr("POST"));
}

}  // namespace
}  // namespace dwell::test
