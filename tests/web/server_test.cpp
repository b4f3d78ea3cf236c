// The command, and what all routes share.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <atomic>
#include <csignal>

#include "http/server.h"
#include "web/api.h"
#include "web/client.h"

namespace dwell::test {
namespace {

using testing::HasSubstr;

RecordingBuilder reused_tid() {
  return RecordingBuilder()
      .thread(7, "first")
      .sample(7, 0, 100, "main")
      .thread(7, "second")
      .sample(7, 200, 50, "main")
      .wait(7, 250, 30, "main;nap");
}

TEST(UiCommand, StopsCleanlyWithAClientStillConnected) {
  for (const int signal : {SIGINT, SIGTERM}) {
    RunningUi ui(reused_tid());
    const Fd idle = send_to(ui.port, "");
    const Fd busy =
        ui.begin("sql", {{"query", "SELECT sum(hash(range)) FROM range(1e15::BIGINT)"}});
    ASSERT_TRUE(eventually([&] { return !ui.children().empty(); }));
    ui.process.signal(signal);
    const Outcome outcome = ui.process.wait();
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_EQ(outcome.out, ui.url + "\n");
  }
}

TEST(UiCommand, SaysWhyItCannotStart) {
  const RunningUi ui(reused_tid());
  const Outcome taken = run_dwell({"ui", ui.file, "--listen", std::to_string(ui.port)});
  EXPECT_EQ(taken.status, 1);
  EXPECT_THAT(taken.err, HasSubstr("already in use"));
  EXPECT_EQ(run_dwell({"ui", ui.file, "--listen", "localhost"}).status, 2);
  const Outcome missing = run_dwell({"ui", ui.folder / "none.dwell"});
  EXPECT_EQ(missing.status, 1);
  EXPECT_EQ(missing.out, "");
}

TEST(UiCommand, ReadsListenAddresses) {
  EXPECT_EQ(parse_listen_address("8080").text(), "127.0.0.1:8080");
  EXPECT_EQ(parse_listen_address(":0").text(), "127.0.0.1:0");
  EXPECT_EQ(parse_listen_address("[::1]:80").host, "::1");
  for (const char* wrong : {"", "::1", "host:", "host:65536", "host:-1"}) {
    EXPECT_THROW(parse_listen_address(wrong), UsageError) << wrong;
  }
}

TEST(UiCommand, ServesTheBaselineOnlyIfItWasGiven) {
  const ScratchDir folder;
  const std::string before = RecordingBuilder().thread(1, "old").write(folder / "before.dwell");
  const FormFields names{{"query", "SELECT name FROM threads"}, {"file", "baseline"}};
  const RunningUi both(reused_tid(), {"--no-open", "--baseline", before});
  EXPECT_THAT(both.api("sql", names).body, HasSubstr(R"([["old"]])"));
  EXPECT_EQ(both.api("latency", {{"file", before}}).status, 400);
  EXPECT_THAT(RunningUi(reused_tid()).api("sql", names).body, HasSubstr("--baseline"));
}

class LongHeads : public testing::Test {
 protected:
  HttpReply reply_to(const std::string& bytes) const {
    return reply_on(send_to(server.address().port, bytes));
  }

  const HttpServer server{
      {.address = {"127.0.0.1"}, .headers = {{"X-Every", "reply"}}},
      [](const HttpRequest& request) {
        return HttpResponse{200, "text/plain", std::to_string(request.body.size())};
      }};
};

// None of them ends, so the reply cannot have waited for that.
TEST_F(LongHeads, AreRefusedAtTheLimit) {
  std::string headers;
  while (headers.size() < 70'000) headers += "A: b\r\n";
  const std::string endless(70'000, '1');
  for (const std::string& request :
       {"GET /" + endless, "GET / HTTP/1.1\r\nA: " + endless, "GET / HTTP/1.1\r\n" + headers,
        "POST / HTTP/1.1\r\nTransfer-Encoding: chunked\r\n\r\n" + endless}) {
    const HttpReply reply = reply_to(request);
    EXPECT_EQ(reply.status, 431) << request.substr(0, 30);
    EXPECT_THAT(reply.head, HasSubstr("X-Every: reply"));
    EXPECT_THAT(reply.body, HasSubstr("longer than 64 KiB"));
  }
}

TEST_F(LongHeads, CountForEachRequestAndWithoutTheBody) {
  std::string head = "POST / HTTP/1.1\r\nContent-Length: 70000\r\n";
  while (head.size() < 40'000) head += "A: " + std::string(4000, 'b') + "\r\n";
  const std::string body(70'000, 'c');
  const HttpReply replies =
      reply_to(head + "\r\n" + body + head + "Connection: close\r\n\r\n" + body);
  EXPECT_EQ(replies.status, 200);
  EXPECT_THAT(replies.body, testing::StartsWith("70000HTTP/1.1 200 OK"));
  EXPECT_THAT(replies.body, testing::EndsWith("70000"));
}

TEST(UiApi, ABadParameterGetsItsCauseAndARemedy) {
  const RunningUi ui(reused_tid());
  const auto failure = [&](const std::string& query) {
    const HttpReply reply = ui.get(ui.root + "api/latency?" + query);
    EXPECT_EQ(reply.status, 400) << query;
    return reply.body;
  };
  EXPECT_THAT(failure("states=asleep"),
              HasSubstr(R"({"error":"states: 'asleep' is not a state","remedy":"running, )"));
  EXPECT_THAT(failure("form=1"), HasSubstr("no parameter 'form'"));
  EXPECT_THAT(failure("from=2s&to=1s"), HasSubstr("after from"));
  EXPECT_THAT(failure("threads=1,x"), HasSubstr("'x' is not an id"));
  EXPECT_THAT(failure("to=1&to=2"), HasSubstr("more than once"));
  EXPECT_THAT(failure("to=99999999999999999999"), HasSubstr("whole number"));
  EXPECT_EQ(ui.api("nothing").status, 404);
}

// Routes of the test's own, behind a real server.
class UiRoutes : public testing::Test {
 protected:
  struct CountedIndex {
    explicit CountedIndex(const Recording& whole)
        : threads(whole.query("FROM all_threads").rows()) {
      ++built;
    }
    std::size_t threads;
    static inline std::atomic<int> built = 0;
  };

  std::string total(ApiCall& call) {
    ++started;
    call.recording().query("CREATE TABLE mine AS FROM samples");
    return std::to_string(call.recording().query("SELECT sum(weight) FROM mine").integer(0, 0));
  }

  std::string endless(ApiCall& call) {
    ++started;
    try {
      call.recording().query("SELECT sum(hash(range)) FROM range(1e15::BIGINT)");
    } catch (const Error&) {
      ++stopped;
      throw;
    }
    return "";
  }

  Fd send(const std::string& target) const {
    return send_to(server.address().port,
                   "GET /" + target + " HTTP/1.1\r\nConnection: close\r\n\r\n");
  }
  std::string get(const std::string& target) const { return reply_on(send(target)).body; }

  std::atomic<int> started = 0;
  std::atomic<int> stopped = 0;
  ScratchDir folder;
  ServedFile file{Recording(reused_tid().write(folder / "r.dwell"))};
  JsonApi api{{{.name = "total", .answer = [this](ApiCall& call) { return total(call); }},
               {.name = "endless", .answer = [this](ApiCall& call) { return endless(call); }},
               {.name = "index",
                .answer =
                    [](ApiCall& call) {
                      return std::to_string(call.file().index<CountedIndex>().threads);
                    }}},
              file,
              nullptr,
              {}};
  HttpServer server{{.address = {"127.0.0.1", 0}}, [this](const HttpRequest& request) {
                      return api.answer(request.path.substr(1), request);
                    }};
};

TEST_F(UiRoutes, EachRequestHasItsOwnSelection) {
  const std::vector<std::pair<std::string, std::string>> cases{{"", "180"},
                                                               {"threads=0", "100"},
                                                               {"threads=1", "80"},
                                                               {"from=50", "130"},
                                                               {"from=50ns&to=210", "60"},
                                                               {"states=sleeping", "30"},
                                                               {"threads=", "180"},
                                                               {"threads=1&states=running", "50"}};
  std::vector<Fd> sockets;
  sockets.reserve(cases.size());
  for (const auto& each : cases) sockets.push_back(send("total?" + each.first));
  for (std::size_t i = 0; i < cases.size(); ++i) {
    EXPECT_EQ(reply_on(sockets[i]).body, cases[i].second) << cases[i].first;
  }
  EXPECT_THAT(get("total?threads=7"), HasSubstr("not tids"));
}

TEST_F(UiRoutes, AnswersAndIndexesAreKept) {
  EXPECT_EQ(get("total?from=50&to=90"), "40");
  EXPECT_EQ(get("total?to=90&from=50&slot=a"), "40");
  EXPECT_EQ(started, 1);
  const Fd other = send("index?threads=1");
  EXPECT_EQ(get("index"), "2");
  EXPECT_EQ(reply_on(other).body, "2");
  EXPECT_EQ(CountedIndex::built, 1);
}

TEST_F(UiRoutes, AQueryStopsWhenItsClientLeaves) {
  Fd client = send("endless");
  ASSERT_TRUE(eventually([&] { return started == 1; }));
  EXPECT_EQ(get("total"), "180");
  EXPECT_EQ(stopped, 0);
  client = {};
  EXPECT_TRUE(eventually([&] { return stopped == 1; }));
}

TEST_F(UiRoutes, AQueryStopsWhenItsSlotIsTaken) {
  const Fd client = send("endless?slot=chart");
  ASSERT_TRUE(eventually([&] { return started == 1; }));
  EXPECT_EQ(get("total?slot=chart"), "180");
  EXPECT_EQ(reply_on(client).status, 409);
}

TEST(AnswerCache, ForgetsWhatWasUsedLongestAgo) {
  AnswerCache cache(10'000);
  for (const char* key : {"a", "b", "c"}) cache.add(key, std::string(3000, *key));
  EXPECT_EQ(cache.find("a"), std::string(3000, 'a'));
  cache.add("d", std::string(3000, 'd'));
  cache.add("huge", std::string(9000, 'h'));
  EXPECT_FALSE(cache.find("b"));
  EXPECT_FALSE(cache.find("huge"));
  EXPECT_TRUE(cache.find("a") && cache.find("c") && cache.find("d"));
}

}  // namespace
}  // namespace dwell::test
