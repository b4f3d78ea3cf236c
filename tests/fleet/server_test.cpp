// Who may talk to the server, and what it refuses.
#include "fleet/fixture.h"
#include "upload/codec.h"
#include "web/client.h"

namespace dwell::test {
namespace {

upload::Upload small(Nanos weight = 1) {
  return UploadBuilder("a", realtime_now() - kHour).running("main", weight).build();
}

std::string refusal_of(const std::function<void()>& request) {
  try {
    request();
  } catch (const upload::Declined& error) {
    return std::to_string(error.status()) + " " + error.what();
  }
  return "taken";
}

class FleetServer : public testing::Test {
 protected:
  StorePlace place{"duckdb"};
};

TEST_F(FleetServer, HasSeparateTokensForWritingAndReading) {
  const std::string writers =
      place.folder.write("w", "\xef\xbb\xbf# The old one goes in May.\r\nold\r\n\r\n new \r\n");
  const RunningServer server(place, {"--write-token-file", writers}, {"DWELL_READ_TOKEN=reader"});
  const auto send_with = [&](const std::string& token) {
    return refusal_of([&] { server.client(token).send(upload::encode(small()), {}); });
  };
  EXPECT_EQ(send_with(""), "401 the server needs a token");
  EXPECT_EQ(send_with("ne"), "401 the server does not know that token");
  EXPECT_EQ(send_with("reader"), "403 that token is not for writing");
  EXPECT_EQ(send_with("old"), "taken");
  EXPECT_EQ(send_with("new"), "taken");

  EXPECT_THAT(server.dwell({"fleet", "export"}).err, HasSubstr("DWELL_TOKEN or --token-file"));
  EXPECT_THAT(server.dwell({"fleet", "export", "--token-file", writers}).err,
              HasSubstr("not for reading"));
  EXPECT_EQ(server.dwell({"fleet", "export"}, {"DWELL_TOKEN=reader"}).out, "main 2\n");
  EXPECT_THAT(server.page("/healthz"), HasSubstr("200 OK"));
  const std::string metrics = server.page("/metrics");
  EXPECT_THAT(metrics, HasSubstr("\ndwell_server_uploads_total 2\n"));
  EXPECT_THAT(metrics, HasSubstr("dwell_server_responses_total{status=\"403\"} 2\n"));
}

TEST_F(FleetServer, RefusesToStartUnsafely) {
  const auto refusal = [&](const Words& options, const Words& environment) {
    const Outcome outcome =
        run_dwell(Words{"server"} + options + place.server_options(), {.environment = environment});
    EXPECT_EQ(outcome.status, 2) << outcome;
    return outcome.err;
  };
  // The key does not exist, so it could not listen even if it tried.
  const Words open{"--listen", "0.0.0.0:0", "--tls-cert", "absent", "--tls-key", "absent"};
  EXPECT_THAT(refusal(open, {}), HasSubstr("without tokens"));
  EXPECT_THAT(refusal(open, {"DWELL_WRITE_TOKEN=w"}), HasSubstr("without tokens"));
  EXPECT_THAT(refusal({"--listen", "0"}, {"DWELL_WRITE_TOKEN=t", "DWELL_READ_TOKEN=t"}),
              HasSubstr("both writing and reading"));

  const RunningServer first(place);
  EXPECT_THAT(run_dwell(Words{"server", "--listen", "0"} + place.server_options()).err,
              HasSubstr("another server is using"));
}

TEST_F(FleetServer, WithoutTokensAnswersNoOtherSitesPage) {
  const RunningServer server(place);
  const int port = Url::parse(server.url, "").address.port;
  const auto status = [&](const std::string& line, const std::string& headers) {
    return reply_on(send_to(port, line + " HTTP/1.1\r\n" + headers + "\r\n\r\n")).status;
  };
  EXPECT_EQ(status("GET /api/top", "Host: localhost"), 200);
  EXPECT_EQ(status("GET /api/top", "Host: rebound.test"), 403);
  EXPECT_EQ(
      status("POST /upload", "Host: localhost\r\nOrigin: http://other.test\r\nContent-Length: 0"),
      403);
}

TEST_F(FleetServer, SpeaksTls) {
  const std::string key = place.folder / "key.pem", certificate = place.folder / "cert.pem";
  ASSERT_EQ(run({"openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256",
                 "-nodes", "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1", "-keyout",
                 key, "-out", certificate})
                .status,
            0);
  const RunningServer server(place, {"--tls-cert", certificate, "--tls-key", key});
  EXPECT_THAT(server.url, testing::StartsWith("https://"));
  const std::string file = place.folder.write("stacks.folded", "app;main;work 5\n");
  EXPECT_THAT(server.dwell({"push", file}).err, HasSubstr("not trusted"));
  EXPECT_EQ(server.dwell({"push", file, "--ca-file", certificate}).status, 0);
  EXPECT_EQ(server.text({"export", "--ca-file", certificate}), "app;main;work 5\n");
  const std::string by_name = "https://localhost" + server.url.substr(server.url.rfind(':'));
  EXPECT_THAT(run_dwell({"fleet", "top", "--server", by_name, "--ca-file", certificate}).err,
              HasSubstr("another name"));
}

TEST_F(FleetServer, RefusesWhatIsBeyondItsLimitsAndStoresNoneOfIt) {
  const RunningServer server(place, {"--rate", "2"});
  const auto refusal_of_body = [&](const std::string& body) {
    return refusal_of([&] { server.client().send(body, {}); });
  };
  const auto refusal_after = [&](const std::function<void(upload::Upload&)>& change) {
    upload::Upload upload = small();
    change(upload);
    return refusal_of_body(upload::encode(upload));
  };
  // The answer comes though the body never does.
  const HttpReply large = reply_on(
      send_to(Url::parse(server.url, "").address.port,
              "POST /upload HTTP/1.1\r\nHost: localhost\r\nContent-Length: 32000001\r\n\r\n"));
  EXPECT_EQ(large.status, 413);
  EXPECT_THAT(large.body, HasSubstr("larger than 32.0 MB"));
  const std::string bomb =
      run({"sh", "-c", "head -c 1G /dev/zero | zstd -1 --stream-size=1073741824"}).out;
  EXPECT_EQ(refusal_of_body(bomb), "413 the upload has more than 256000000 bytes when unpacked");
  EXPECT_EQ(refusal_after([](auto& upload) { upload.stacks[0].resize(16'385); }),
            "413 the upload has more than 16384 frames in a stack");
  EXPECT_EQ(refusal_after([](auto& upload) {
              for (int i = 0; i < 64; ++i) upload.labels[std::to_string(i)] = "x";
            }),
            "413 the upload has more than 64 labels");
  EXPECT_EQ(refusal_after([](auto& upload) {
              upload.losses.resize(1001, {"lost", 1});
            }),
            "413 the upload has more than 1000 kinds of loss");
  EXPECT_EQ(refusal_after([](auto& upload) { upload.series.resize(50'001); }),
            "413 the upload has more than 50000 series");
  EXPECT_EQ(refusal_after([](auto& upload) { upload.labels.clear(); }),
            "422 the upload has no host label");
  EXPECT_THAT(refusal_of_body("DUCK"), HasSubstr("422 the upload is malformed"));

  EXPECT_TRUE(server.send(small(10)));
  EXPECT_TRUE(server.send(small(20)));
  EXPECT_EQ(refusal_after([](auto&) {}), "429 the host a sends more than 2 uploads a minute");
  EXPECT_EQ(refusal_after([](auto& upload) { upload.labels["host"] = "b"; }), "taken");
  EXPECT_EQ(server.text({"export"}), "main 31\n");
}

TEST_F(FleetServer, AnEmptyAnswerOrAMistakeIsExplained) {
  const RunningServer server(place);
  EXPECT_THAT(server.dwell({"fleet", "top"}).err, HasSubstr("no uploads yet"));
  server.send(UploadBuilder("\x1b[2J", realtime_now())
                  .stall("main;\x1b]0;x\a", {.dur = kSecond, .thread = "\x1b[1m"})
                  .build());
  EXPECT_THAT(server.dwell({"fleet", "outliers", "--match", "a=b,c"}).err,
              HasSubstr("no upload matches --match a=b,c"));
  EXPECT_EQ(server.dwell({"fleet", "top", "--state", "asleep"}).status, 2);
  // At any time of day, one of these has begun and not ended.
  for (const auto& [from, to] : {std::pair("06:00", "18:00"), {"18:00", "06:00"}})
    EXPECT_EQ(server.dwell({"fleet", "top", "--from", from, "--to", to}).status, 0);
  EXPECT_THAT(server.dwell({"fleet", "top", "--event", "cycles"}).err, HasSubstr("try: wall"));
  EXPECT_THAT(server.dwell({"fleet", "tpo"}).err, HasSubstr("dwell fleet top"));
  EXPECT_THAT(run_dwell({"fleet", "--help"}).out, HasSubstr("outliers"));
  for (const Words& words : {Words{"top", "--by", "host"}, Words{"outliers"}, Words{"waits"},
                             Words{"labels"}, Words{"export"}}) {
    EXPECT_THAT(server.text(words), testing::AllOf(HasSubstr("\\x1b"), Not(HasSubstr("\x1b"))));
  }
}

}  // namespace
}  // namespace dwell::test
