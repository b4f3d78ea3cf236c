// `locks` and `syscalls` on recordings of real programs.
#include "record/bpf_suite.h"

namespace dwell::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::IsSupersetOf;
using testing::UnorderedElementsAreArray;

std::string output(const Live& live, const Words& arguments) {
  const Outcome outcome = live.run(live.dwell(arguments));
  EXPECT_EQ(outcome.status, 0) << outcome;
  return outcome.out;
}

// The lines of the answer. The analysis views are known to the command, not to the file.
Words rows(const Live& live, const std::string& query) {
  const std::string text = output(live, {"sql", live.file(), query, "--format", "tsv"});
  const std::vector<std::string_view> lines = split(trim(text), '\n');
  return {lines.begin() + 1, lines.end()};
}

class Traced : public BpfSuite {
 protected:
  Profile trace(const std::string& workload) const {
    return live.record(live.workload({workload}), {"--trace"});
  }
};

TEST_F(Traced, AWakeTreeHasAllItsEdgesAndNoOther) {
  const Profile profile = trace("wake_tree");
  Words edges;
  for (const std::string_view line : split(profile.outcome().out, '\n')) {
    if (line.starts_with("edge ")) edges.emplace_back(line);
  }
  ASSERT_EQ(edges.size(), 14);
  EXPECT_THAT(
      profile.column("SELECT concat_ws(' ', 'edge', waker_tid, woken_tid) FROM futex_wakes"),
      UnorderedElementsAreArray(edges));
  EXPECT_THAT(profile.column(R"(
      WITH RECURSIVE tree AS (
        SELECT wake_id, 1 AS depth FROM futex_wakes WHERE parent_wake_id IS NULL
        UNION ALL
        SELECT child.wake_id, depth + 1 FROM futex_wakes child
        JOIN tree ON child.parent_wake_id = tree.wake_id)
      SELECT count(*) FROM tree GROUP BY depth ORDER BY depth)"),
              ElementsAre("2", "4", "8"));
  EXPECT_THAT(output(live, {"locks", "--tree"}),
              ContainsRegex("14 wakes.*\n  ├ node-1 [^\n]*\n  │ ├ node-3 [^\n]*\n  │ │ ├ node-7 "));
}

TEST_F(Traced, EveryKindOfFutexOperationIsMatched) {
  const Profile profile = trace("futex_operations");
  // The main thread is woken only in joins, and an anonymous futex may be the C library's.
  EXPECT_THAT(profile.column(R"(
          SELECT concat_ws(' ', waker.name, woken.name, if(shared, 'shared', locks.name))
          FROM futex_wakes JOIN locks USING (lock_id)
          JOIN threads waker ON waker.thread_id = waker_thread_id
          JOIN threads woken ON woken.thread_id = woken_thread_id
          WHERE shared OR locks.name LIKE '%_word' ORDER BY ts)"),
              ElementsAre("workload woken condition_word", "workload requeued requeued_word",
                          "workload bit-2 bitset_word", "bit-waker bit-1 bitset_word",
                          "workload heir inheriting_word", "workload child shared"));
  const Words calls = rows(live,
                           "SELECT concat_ws(' ', name, operation, outcome, counted, found) "
                           "FROM futex_calls JOIN locks USING (lock_id)");
  EXPECT_THAT(calls, IsSupersetOf(
                         {"condition_word cmp_requeue woke 1 1", "bitset_word wake_bitset woke 1 1",
                          "inheriting_word lock_pi locked", "inheriting_word unlock_pi woke 1",
                          "lonely_word wake nobody 0 0", "lonely_word wait EAGAIN",
                          "lonely_word wait timeout", "signalled_word wait signal"}));
}

TEST_F(Traced, FivePollsAreFoundWithTheirCaller) {
  trace("five_polls");
  EXPECT_THAT(rows(live,
                   "SELECT concat_ws(' ', caller, count, estimated, median_ns >= 10000000) "
                   "FROM syscall_callers WHERE name = 'poll'"),
              ElementsAre("poll_five_times 5.0 false true"));
  // On a busy machine another call can be as slow, and be listed between them.
  const std::string slow = output(live, {"syscalls", "--min-wait", "10ms", "--limit", "99"});
  EXPECT_THAT(slow, ContainsRegex("(poll\\(0, 0, 10, …\\) = 0.*){5}"));
  EXPECT_THAT(slow, ContainsRegex("poll\\(0, 0, 10, …\\) = 0[^(]* ← poll_five_times "));
  EXPECT_THAT(output(live, {"syscalls"}), ContainsRegex("close:? 3 EBADF"));
}

TEST_F(Traced, A32BitCallHasTheNameOfItsArchitecture) {
  if (live.run(live.workload({"call_as_32_bit"})).status != 0) {
    GTEST_SKIP() << "this kernel takes no 32-bit calls";
  }
  const Profile profile = trace("call_as_32_bit");
  EXPECT_THAT(
      profile.column("SELECT name FROM syscalls WHERE ret = tid AND name <> 'set_tid_address'"),
      ElementsAre("getpid", "getpid"));
}

struct Setting {
  std::string backend;
  User user;
  Words options;
};

class HeldLock : public testing::TestWithParam<Setting> {};

TEST_P(HeldLock, IsNamedAndKeptApartFromAWaitForWork) {
  const Live live(GetParam().backend, GetParam().user);
  DWELL_SKIP_IF(live.obstacle());
  live.record(live.workload({"held_ledger"}), GetParam().options);
  const std::string text = output(live, {"locks"});
  EXPECT_THAT(text, ContainsRegex("Contended locks.*\n  ledger_lock\n +waiter[^\n]* post_entry .*"
                                  "Waiting for work.*queue_filled[^\n]* in await_job"));
  if (GetParam().backend == "bpf") {
    EXPECT_THAT(text, ContainsRegex("releaser[^\n]* close_books "));
    EXPECT_THAT(rows(live, "SELECT count FROM contended_locks WHERE name = 'ledger_lock'"),
                ElementsAre("5.0"));
  } else {
    EXPECT_THAT(text, AllOf(HasSubstr("Not seen: who released"), Not(HasSubstr("close_books"))));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Backends, HeldLock,
    testing::Values(Setting{"bpf", User::self}, Setting{"bpf", User::self, {"--trace"}},
                    Setting{"perf", User::nobody}, Setting{"proc", User::nobody}),
    [](const testing::TestParamInfo<Setting>& setting) {
      return setting.param.backend + (setting.param.options.empty() ? "" : "_trace");
    });

}  // namespace
}  // namespace dwell::test
