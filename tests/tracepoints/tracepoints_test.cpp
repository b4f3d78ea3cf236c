// record -e: formats as drivers write them, and the kernel's own tracepoints.
#include <csignal>
#include <cstring>

#include "base/error.h"
#include "perf_abi/tracepoint.h"
#include "record/bpf_suite.h"
#include "record/fixture/cgroup.h"

namespace dwell::test {
namespace {

struct OnlySeven : Disclosure {
  bool allows_id(std::int64_t id) const override { return id == 7; }
  bool allows_name(std::string_view name) const override { return name == "ours"; }
};

struct Declared {
  std::string declaration;
  std::string bytes;
  bool is_signed = false;
};

template <class... Integer>
std::string bytes_of(Integer... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

std::string where(std::uint16_t offset, std::uint16_t size) { return bytes_of(offset, size); }

// The fields lie end to end from offset 8, and `tail` after them.
std::string json_of(const std::vector<Declared>& fields, const std::string& tail = "") {
  std::string format =
      "name: done\nID: 9\nformat:\n\tfield:unsigned short "
      "common_type;\toffset:0;\tsize:2;\tsigned:0;\n\n";
  std::string hit(sizeof(HitHeader), '\0');
  for (const Declared& field : fields) {
    format += "\tfield:" + field.declaration + ";\toffset:" + std::to_string(hit.size()) +
              ";\tsize:" + std::to_string(field.bytes.size()) +
              (field.is_signed ? ";\tsigned:1;\n" : ";\tsigned:0;\n");
    hit += field.bytes;
  }
  hit += tail;
  format += "\nprint fmt: \"%s\", a_drivers_own_helper(p, ({ REC->x; }))\n";
  return fields_json(parse_tracepoint("driver:done", format), std::as_bytes(std::span(hit)),
                     OnlySeven());
}

TEST(TracepointFields, IntegersKeepTheirSignAndWidth) {
  EXPECT_EQ(json_of({{"s8 a", "\xff", true},
                     {"u8 b", "\xff"},
                     {"short c", bytes_of(std::int16_t{-2}), true},
                     {"unsigned int d", bytes_of(-1)},
                     {"s64 e", bytes_of(INT64_MIN), true},
                     {"void * f", bytes_of(UINT64_MAX)}}),
            R"({"a":-1,"b":255,"c":-2,"d":4294967295,"e":-9223372036854775808,)"
            R"("f":18446744073709551615})");
}

TEST(TracepointFields, OnlyArraysOfCharAreText) {
  EXPECT_EQ(json_of({{"char full[4]", "a\"b\xff"},
                     {"char ended[4]", std::string("ab\0z", 4)},
                     {"__u8 address[4]", std::string("\x7f\0\0\1", 4)},
                     {"int pair[2]", bytes_of(-1, 2), true},
                     {"struct triple odd", "\1\2\3"}}),
            R"({"full":"a\"b\\xff","ended":"ab","address":[127,0,0,1],"pair":[-1,2],)"
            R"("odd":[1,2,3]})");
}

TEST(TracepointFields, DynamicOnesAreFoundOrNull) {
  EXPECT_EQ(json_of({{"__data_loc char[] path", where(28, 3)},
                     {"__rel_loc char[] near", where(13, 2)},
                     {"__data_loc unsigned int[] words", where(31, 8)},
                     {"__data_loc u64[] none", where(39, 0)},
                     {"__data_loc char[] beyond", where(38, 2)}},
                    std::string("/a\0", 3) + bytes_of(5, 70'000)),
            R"({"path":"/a","near":"a","words":[5,70000],"none":[],"beyond":null})");
}

TEST(TracepointFields, StrangersAreNull) {
  EXPECT_EQ(json_of({{"char prev_comm[4]", "mine"},
                     {"pid_t prev_pid", bytes_of(7), true},
                     {"char next_comm[4]", "ours"},
                     {"pid_t next_pid", bytes_of(8), true},
                     {"char oldcomm[4]", "ours"},
                     {"char task_name[4]", "sshd"},
                     {"u32 owner_tgid", bytes_of(8)},
                     {"pid_t waiters[2]", bytes_of(8, 7), true},
                     {"tid_t tid", bytes_of(8)}}),
            R"({"prev_comm":"mine","prev_pid":7,"next_comm":null,"next_pid":null,"oldcomm":"ours",)"
            R"("task_name":null,"owner_tgid":null,"waiters":[null,7],"tid":8})");
}

TEST(TracepointFields, NonsenseIsAnError) {
  EXPECT_THROW(parse_tracepoint("driver:done", "no format"), Error);
}

class Tracepoints : public BpfSuite {
 protected:
  static Words seeks() { return {"-e", "syscalls:sys_enter_lseek"}; }
  static constexpr const char* kOurSeeks =
      " FROM events WHERE name = 'sys_enter_lseek' AND (fields->>'whence') = '2'";

  void expect_only_the_targets_seeks(const Words& command, const std::string& cgroup = "") {
    const auto target = live.start_ready(command);
    const auto stranger = live.start_ready(live.workload({"seeks_when_told", "5"}));
    const auto recorder = cgroup.empty()
                              ? live.attach(*target, seeks())
                              : live.start_recording(seeks() + Words{"--cgroup", cgroup});
    stranger->signal(SIGUSR1);
    stranger->wait();
    target->signal(SIGUSR1);
    EXPECT_THAT(live.finish(*recorder, target.get()).column(std::string("SELECT tid") + kOurSeeks),
                ElementsAre(std::to_string(target->pid()), std::to_string(target->pid())));
  }
};

TEST_F(Tracepoints, EveryHitOfThreadsAndChildrenIsKept) {
  for (const Words& more : {Words{}, Words{"--trace"}}) {
    const Profile profile = live.record(live.workload({"seeks", "100"}),
                                        more + seeks() + Words{"-e", "syscalls:sys_*_lseek"});
    EXPECT_THAT(profile.column(std::string("SELECT count(tid) || ' ' || "
                                           "sum((fields->>'offset')::BIGINT)") +
                               kOurSeeks + " GROUP BY tid"),
                ElementsAre("100 -4950", "100 -4950"));
    EXPECT_EQ(profile.integer("SELECT count(*) FROM events WHERE (fields->>'ret') = '-9'"), 200);
    EXPECT_EQ(profile.recording().meta("cpus").has_value(), !more.empty());
    EXPECT_EQ(profile.recording().meta("tracepoints"),
              "syscalls:sys_enter_lseek syscalls:sys_exit_lseek");
  }
}

TEST_F(Tracepoints, StringsAndArraysAreRead) {
  const Words command = live.workload({"seeks", "3"});
  const Profile profile =
      live.record(command, {"-e", "sched:sched_process_exec,raw_syscalls:*", "-e", "task:*"});
  EXPECT_THAT(profile.column("SELECT fields->>'filename' FROM events "
                             "WHERE name = 'sched_process_exec'"),
              ElementsAre(command[0]));
  EXPECT_EQ(profile.integer("SELECT count(*) FROM events WHERE (fields->>'id') = '8' AND "
                            "(fields->>'$.args[1]') = '18446744073709551614'"),
            2);
}

TEST_F(Tracepoints, AnAttachedProcessIsFollowedAlone) {
  expect_only_the_targets_seeks(live.workload({"seeks_when_told", "2"}));
}

TEST_F(Tracepoints, ACgroupIsFollowedAlone) {
  const Cgroup group;
  DWELL_SKIP_IF(group.obstacle());
  expect_only_the_targets_seeks(group.inside(live.workload({"seeks_when_told", "2"})),
                                group.path());
}

TEST_F(Tracepoints, AStrangerIsNeverNamed) {
  const auto stranger = live.start_ready(live.workload({"seeks_when_told"}));
  const Profile profile =
      live.record(live.workload({"signal_self_and", std::to_string(stranger->pid())}),
                  {"-e", "signal:signal_generate", "-e", "syscalls:sys_enter_kill"});
  const std::string self = profile.column("SELECT tid FROM threads").at(0);
  EXPECT_THAT(
      profile.column("SELECT concat_ws(' ', name, fields->>'pid', fields->>'comm') FROM "
                     "events WHERE tid IS NOT NULL AND (fields->>'sig') = '23' ORDER BY ts"),
      ElementsAre("sys_enter_kill " + self, "signal_generate " + self + " workload",
                  "sys_enter_kill", "signal_generate"));
}

TEST_F(Tracepoints, AHitInAnInterruptHasNoThread) {
  const Profile profile =
      live.record(live.workload({"timer_signal"}), {"-e", "signal:signal_generate"});
  EXPECT_THAT(profile.column("SELECT DISTINCT tid FROM events WHERE (fields->>'sig') = '14' AND "
                             "(fields->>'pid')::INT IN (SELECT tid FROM threads)"),
              ElementsAre("NULL"));
}

TEST_F(Tracepoints, LostHitsAreCounted) {
  constexpr std::int64_t kHits = 300'000;
  const auto target = live.start_ready(live.workload({"seeks_when_told", std::to_string(kHits)}));
  const auto recorder = live.attach(*target, seeks());
  recorder->signal(SIGSTOP);
  ASSERT_TRUE(reaches_state(*recorder, 'T'));
  target->signal(SIGUSR1);
  target->wait();
  recorder->signal(SIGCONT);
  const Profile profile = live.finish(*recorder);
  const auto lost = profile.integer("SELECT sum(count) FROM losses WHERE cause LIKE 'tracepoint%'");
  EXPECT_GT(lost, 0);
  // The thread's exit may be a lost record too.
  EXPECT_THAT(profile.integer("SELECT count(*) FROM events") + lost, AnyOf(kHits, kHits + 1));
}

TEST_F(Tracepoints, AMistypedNameGetsTheNearest) {
  for (const auto& [typed, advice] :
       {std::pair{"sched:sched_swich", "-e sched:sched_switch"},
        {"sched_switch", "-e sched:sched_switch"},
        {"signal", "-e 'signal:*'"},
        {"signl:*", "-e 'signal:*', or one of its events: signal_deliver signal_generate"},
        {"../../x:y", "load its driver"}}) {
    const Outcome outcome = live.run(live.recorder({"-e", typed, "--", "echo", "ran"}));
    EXPECT_EQ(outcome.status, 2);
    EXPECT_THAT(outcome.err, HasSubstr(advice));
    EXPECT_EQ(outcome.out, "");
  }
}

TEST_F(Tracepoints, AnOrdinaryUserIsToldToUseSudo) {
  const Live ordinary("auto", User::nobody);
  const Outcome outcome = ordinary.run(ordinary.recorder(seeks() + Words{"--", "echo", "ran"}));
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, HasSubstr("sudo dwell record -e"));
  EXPECT_EQ(outcome.out, "");
}

}  // namespace
}  // namespace dwell::test
