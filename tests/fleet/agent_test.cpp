// Real agents, each watching a workload that the test has started.
#include <csignal>
#include <filesystem>

#include "agent/programs.h"
#include "base/fd.h"
#include "base/text.h"
#include "fleet/fixture.h"
#include "record/fixture/cgroup.h"
#include "record/fixture/live.h"

namespace dwell::test {
namespace {

struct Host {
  Host(const Live& where, const RunningServer& server, const std::string& name,
       const Words& workload_command, const Words& options = {})
      : live(where),
        workload(live.start_ready(workload_command)),
        command(
            live.dwell(Words{"agent", "--server", server.url, "--label", "host=" + name, "--spool",
                             live.dir() / name, "-p", std::to_string(workload->pid())} +
                       options)) {
    start_agent();
  }

  void start_agent() {
    agent = live.start(command);
    await_output(*agent, "dwell: recording");
  }

  void stall() const {
    workload->signal(SIGUSR1);
    await_output(*workload, "stalled");
  }

  // Returns what the workload printed.
  std::string finish() const {
    workload->signal(SIGUSR1);
    std::string figures = workload->wait().out;
    const Outcome outcome = agent->wait();
    EXPECT_EQ(outcome.status, 0) << outcome;
    return figures;
  }

  const Live& live;
  std::unique_ptr<Process> workload;
  Words command;
  std::unique_ptr<Process> agent;
};

// Those of the answer's list that have the function.
std::vector<Json> under(const std::string& function, const Json& list) {
  std::vector<Json> found = list.items();
  std::erase_if(found, [&](const Json& item) {
    return std::ranges::count(item["frames"].texts(), function) == 0;
  });
  return found;
}

class ThreeAgents : public OnBothStores {};
DWELL_ON_BOTH_STORES(ThreeAgents);

TEST_P(ThreeAgents, TheOneStallComesFirstWithHostTimeStackAndWaker) {
  const Live live;
  DWELL_SKIP_IF(live.obstacle());
  const RunningServer server(place);
  std::vector<Host> hosts;
  for (const std::string stall : {"0", "2000", "0"}) {
    hosts.emplace_back(live, server, "host" + std::to_string(hosts.size()),
                       live.workload({"stall_among_short_waits", stall}),
                       Words{"--interval", "1500ms", "--label", "release=7"});
  }
  const Nanos before = realtime_now();
  for (const Host& host : hosts) host.stall();
  const Nanos after = realtime_now();
  Words figures;
  for (const Host& host : hosts) figures.push_back(host.finish());

  const Json wait = server.json({"outliers"})["rare"].items().at(0)["waits"].items().at(0);
  EXPECT_THAT(wait["frames"].texts(), Contains("take_order")) << server.text({"outliers"});
  EXPECT_EQ(wait["host"].text(), "host1");
  EXPECT_EQ(wait["thread"].text(), "clerk");
  EXPECT_TRUE(within({0.05, 0}, wait["dur"].integer(), figure(figures[1], "take_order")));
  EXPECT_GT(wait["ts"].integer(), before);
  EXPECT_LT(wait["ts"].integer() + wait["dur"].integer(), after);
  EXPECT_EQ(wait["waker"]["thread"].text(), "compactor");
  EXPECT_THAT(wait["waker"]["frames"].texts(), Contains("compact_ledger"));
  EXPECT_EQ(wait["labels"]["executable"].text(), "workload");
  EXPECT_EQ(wait["labels"]["release"].text(), "7");
  EXPECT_EQ(wait["labels"]["build_id"].text().size(), 40U);
  EXPECT_THAT(wait["labels"]["kernel"].text(), Not(IsEmpty()));
  // The processes lie at other addresses, and still share their stacks.
  EXPECT_EQ(under("workload::Pipe::receive", server.json({"top", "--state", "sleeping"})["stacks"])
                .at(0)["hosts"]
                .integer(),
            3);
}

class Agent : public testing::Test {
 protected:
  void SetUp() override { DWELL_SKIP_IF(live.obstacle()); }

  const Live live;
  StorePlace place{"duckdb"};
  RunningServer server{place};
};

class EachBackend : public testing::TestWithParam<std::string> {};
INSTANTIATE_TEST_SUITE_P(Agent, EachBackend, testing::Values("bpf", "perf", "proc"),
                         [](const auto& given) { return given.param; });

TEST_P(EachBackend, AnOpenWaitIsInEachIntervalAndCountsOnce) {
  const Live live(GetParam(), GetParam() == "bpf" ? User::self : User::nobody);
  DWELL_SKIP_IF(live.obstacle());
  const StorePlace place("duckdb");
  const RunningServer server(place);
  const Host host(live, server, "a", live.workload({"pool_then_deadlock"}),
                  {"--backend", GetParam(), "--interval", "300ms"});
  host.workload->signal(SIGUSR1);
  const auto open_waits = [&] { return under("take_other_lock", server.json({"waits"})["waits"]); };
  ASSERT_TRUE(eventually([&] {
    const std::vector<Json> waits = open_waits();
    return waits.size() == 2 && waits[1]["dur"].integer() > 1500 * kMillisecond;
  }));
  host.agent->signal(SIGTERM);
  ASSERT_EQ(host.agent->wait().status, 0);

  const std::vector<Json> waits = open_waits();
  ASSERT_EQ(waits.size(), 2U);
  EXPECT_FALSE(waits[0]["ended"].truth());
  double count = 0;
  Nanos total = 0;
  for (const Json& stack :
       under("take_other_lock", server.json({"top", "--min-wait", "1s"})["stacks"])) {
    count += stack["count"].real();
    total += stack["total"].integer();
  }
  EXPECT_EQ(count, 2);
  EXPECT_TRUE(within({0.001, 0}, total, waits[0]["dur"].integer() + waits[1]["dur"].integer()));
  EXPECT_THAT(server.text({"export", "--since", "1m", "--to", "2090-01-01 00:00"}),
              HasSubstr("take_other_lock"));
}

// The pool has 3,000 long waits a second, three times the kernel's budget, and widens the period
// far beyond the stalls' length.
TEST_F(Agent, WaitsForWorkUseNoneOfTheBudget) {
  const Host host(live, server, "a", live.workload({"stalls_among_idle_threads", "400"}),
                  {"--interval", "500ms", "--keep-budget", "10", "--stack-budget", "50"});
  ASSERT_TRUE(eventually(
      [&] { return server.json({"top"})["observed_ns"].integer() > 1500 * kMillisecond; }));
  const std::int64_t stalls = figure(host.finish(), "long_stalls");
  const Json waits = server.json({"waits"})["waits"];
  EXPECT_GT(stalls, 10);
  EXPECT_GE(std::ssize(under("take_order", waits)), stalls);
  for (const Json& wait : under("await_task", waits)) EXPECT_NE(wait["state"].text(), "sleeping");
}

TEST_F(Agent, WhatOverflowsTheBudgetIsCountedAndStaysInTheSums) {
  const Host host(live, server, "a", live.workload({"stalls_among_idle_threads", "0"}),
                  {"--keep-budget", "5", "--keep-over", "20ms"});
  host.finish();
  EXPECT_EQ(server.json({"waits"})["waits"].items().size(), 5U);
  const Json top = server.json({"top", "--state", "sleeping"});
  const double stalls = under("take_order", top["stacks"]).at(0)["count"].real();
  EXPECT_GT(stalls, 15);
  double counted = 0;
  for (const Json& loss : top["losses"].items())
    counted += loss["cause"].text().starts_with("long waits beyond") ? loss["count"].real() : 0;
  EXPECT_GE(counted, stalls - 5);
}

TEST_F(Agent, AttachesTheFlightRecordingToTheStall) {
  const Host host(live, server, "a", live.workload({"stall_among_short_waits", "1200"}),
                  {"--last", "5s", "--trigger", "600ms"});
  host.stall();
  host.finish();
  const Json wait = under("take_order", server.json({"waits"})["waits"]).at(0);
  ASSERT_TRUE(wait["has_flight"].truth());
  EXPECT_THAT(server.text({"outliers"}),
              HasSubstr("dwell fleet flight " + std::string(wait["id"].text())));
  server.text({"flight", std::string(wait["id"].text()), "-o", place.folder / "stall.dwell"});
  EXPECT_THAT(run_dwell({"export", place.folder / "stall.dwell"}).out, HasSubstr("take_order"));
  EXPECT_TRUE(std::filesystem::is_empty(live.dir() / "a"));
}

TEST_F(Agent, WithoutItsSpoolStillSendsTheStallAndEndsWell) {
  const Host host(live, server, "a", live.workload({"two_stalled", "1000"}),
                  {"--last", "2s", "--trigger", "200ms"});
  // Unlike a removal, it cannot meet a file that is being made.
  std::filesystem::rename(live.dir() / "a", live.dir() / "away");
  host.stall();
  host.finish();
  EXPECT_THAT(host.agent->err(), HasSubstr("warning: flight recordings: "));
  EXPECT_THAT(under("take_order", server.json({"waits"})["waits"]), Not(IsEmpty()));
}

TEST_F(Agent, EveryWaitThatAFlightCoversLeadsToIt) {
  const Host host(live, server, "a", live.workload({"two_stalled", "1500"}),
                  {"--last", "3s", "--trigger", "1s"});
  host.stall();
  host.finish();
  const std::vector<Json> waits = under("take_order", server.json({"waits"})["waits"]);
  ASSERT_EQ(waits.size(), 2U);
  Words flights;
  for (const Json& wait : waits) {
    ASSERT_TRUE(wait["has_flight"].truth());
    const std::string id(wait["id"].text());
    server.text({"flight", id, "-o", place.folder / id});
    flights.push_back(read_file(place.folder / id).value_or(id));
  }
  EXPECT_TRUE(flights[0] == flights[1]);
}

class SlowAnswers : public Agent, public testing::WithParamInterface<std::string> {
 protected:
  // Returns once the agent has uploaded a second of quick answers.
  Host start(const std::string& milliseconds, const std::string& count) {
    Host host(live, server, "a", live.workload({"slow_answers", GetParam(), milliseconds, count}),
              {"--interval", "500ms"});
    EXPECT_TRUE(
        eventually([&] { return server.json({"top"})["observed_ns"].integer() > kSecond; }));
    return host;
  }
};
INSTANTIATE_TEST_SUITE_P(Agent, SlowAnswers, testing::Values("poll", "select", "condition"),
                         [](const auto& given) { return given.param; });

TEST_P(SlowAnswers, OneIsAStallAndComesFirstWithItsWaker) {
  const Host host = start("2000", "1");
  host.stall();
  // Else the stall would fill most of the client's life.
  ASSERT_TRUE(
      eventually([&] { return server.json({"top"})["observed_ns"].integer() > 6 * kSecond; }));
  host.finish();
  const Json wait = server.json({"outliers"})["rare"].items().at(0)["waits"].items().at(0);
  EXPECT_THAT(wait["frames"].texts(), Contains("await_answer")) << server.text({"outliers"});
  EXPECT_GE(wait["dur"].integer(), 1900 * kMillisecond);
  EXPECT_TRUE(wait["ended"].truth());
  EXPECT_EQ(wait["waker"]["thread"].text(), "server");
  EXPECT_THAT(wait["waker"]["frames"].texts(), Contains("give_answer"));
}

TEST_P(SlowAnswers, ManyAreALullAndOnlyAFewAreKept) {
  const Host host = start("150", "12");
  host.stall();
  host.finish();
  EXPECT_LE(under("await_answer", server.json({"waits", "--state", "sleeping"})["waits"]).size(),
            3U);
}

TEST_F(Agent, WarnsOnceOfAllTheBinariesThatWereGone) {
  const std::string loop = R"(echo ready; until [ -e go ]; do sleep 0.05; done
      for i in $(seq 12); do cp /bin/sleep p$i; ./p$i 0.11; rm p$i; done)";
  const Host host(live, server, "a", {"sh", "-c", loop});
  // It can open none of them in time.
  host.agent->signal(SIGSTOP);
  live.dir().write("go", "");
  host.workload->wait();
  host.agent->signal(SIGCONT);
  const std::string said = host.agent->wait().err;
  EXPECT_THAT(said, HasSubstr("was gone"));
  EXPECT_EQ(said.find("was gone"), said.rfind("was gone")) << said;
}

TEST_F(Agent, WhatAKilledOneHadSpooledIsSentByTheNext) {
  server.kill();
  Host host(live, server, "a", live.workload({"stall_among_short_waits", "300"}),
            {"--interval", "100ms", "--listen", "0"});
  const std::string status = first_line_of(*host.agent);
  const auto figure_of = [&](const std::string& name) {
    const std::string page = http_get(status + "/metrics");
    return std::stoi(page.substr(page.find("\n" + name + " ") + name.size() + 2));
  };
  host.stall();
  const int spooled = figure_of("dwell_agent_spooled_uploads");
  ASSERT_TRUE(eventually([&] { return figure_of("dwell_agent_spooled_uploads") > spooled + 10; }));
  EXPECT_GT(figure_of("dwell_agent_upload_failures_total"), 0);
  EXPECT_THAT(http_get(status + "/healthz"), HasSubstr(R"("status":"ok","uploading":false)"));

  // It is killed in the midst of emptying its spool.
  server.start();
  ASSERT_TRUE(eventually([&] { return figure_of("dwell_agent_uploads_total") > 0; }));
  host.agent.reset();
  host.start_agent();
  const Nanos length = figure(host.finish(), "take_order");
  const Json stack =
      under("take_order", server.json({"top", "--min-wait", "100ms"})["stacks"]).at(0);
  EXPECT_EQ(stack["count"].real(), 1);
  EXPECT_TRUE(within({0.2, 0}, stack["total"].integer(), length));
}

TEST_F(Agent, LabelsTheProgramsOfACgroupAndLeavesStrippedFramesToTheServer) {
  const Cgroup outer;
  DWELL_SKIP_IF(outer.obstacle());
  const Cgroup container(outer, "docker-" + std::string(64, 'c') + ".scope");
  const std::string stripped = live.dir() / "shop", whole = live.workload({}).at(0);
  ASSERT_EQ(run({"strip", "-o", stripped, whole}).status, 0);
  const StorePlace other("duckdb");
  std::filesystem::copy(whole, other.folder / "shop.debug");
  const RunningServer naming(other, {"--debug-dir", other.folder.path()});
  const auto agent = live.start(live.dwell({"agent", "--cgroup", outer.path(), "--server",
                                            naming.url, "--spool", live.dir() / "spool"}));
  await_output(*agent, "dwell: recording");
  std::vector<std::unique_ptr<Process>> programs;
  for (const std::string& path : {stripped, whole})
    programs.push_back(
        live.start_ready(container.inside({path, "stall_among_short_waits", "300"})));
  for (const auto& program : programs) program->signal(SIGUSR1);
  for (const auto& program : programs) await_output(*program, "stalled");
  agent->signal(SIGTERM);
  ASSERT_EQ(agent->wait().status, 0);

  const Json stack =
      under("take_order", naming.json({"top", "--by", "executable", "--min-wait", "100ms",
                                       "--match", "container=cccccccccccc"})["stacks"])
          .at(0);
  Words executables;
  for (const Json& group : stack["groups"].items()) executables.emplace_back(group["value"].text());
  EXPECT_THAT(executables, testing::UnorderedElementsAre("shop", "workload"));
}

TEST(AgentLabels, ComeFromTheCgroupsPath) {
  EXPECT_EQ(agent::cgroup_in("0::/system.slice/a:b.service\n"), "/system.slice/a:b.service");
  EXPECT_EQ(agent::cgroup_in("4:memory:/docker/x\n1:cpu:/\n0::/\n"), "/docker/x");
  EXPECT_EQ(agent::container_in("/kubepods/pod12ab/cri-containerd-0123456789ab" +
                                std::string(52, 'f') + ".scope"),
            "0123456789ab");
  EXPECT_EQ(agent::container_in("/user.slice/session-3.scope"), "");
}

}  // namespace
}  // namespace dwell::test
