#include "read/printed/printed_fields.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace dwell::test {
namespace {

std::string json_of(std::string_view event, std::string_view payload) {
  PrintedFields fields;
  if (!fields.parse(event, payload)) return "unreadable";
  std::string json;
  fields.append_json(json);
  return json;
}

std::vector<std::uint64_t> arguments_of(std::string_view event, std::string_view payload) {
  PrintedFields fields;
  EXPECT_TRUE(fields.parse(event, payload));
  std::array<std::uint64_t, 6> all{};
  const std::size_t count = fields.arguments(all);
  return {all.begin(), all.begin() + count};
}

using testing::ElementsAre;

TEST(PrintedFields, ReadsPairsWithSpacesUnitsAndBrackets) {
  EXPECT_EQ(json_of("sched_stat_runtime", "comm=Web Content pid=7 runtime=320 [ns] delta=-4 [ns]"),
            R"({"comm":"Web Content","pid":7,"runtime":320,"delta":-4})");
  EXPECT_EQ(json_of("softirq_entry", "vec=3 [action=NET_RX]"), R"({"vec":3,"action":"NET_RX"})");
  EXPECT_EQ(json_of("irq_handler_entry", "irq=9 name=PCIe PME, x[0]"),
            R"({"irq":9,"name":"PCIe PME, x[0]"})");
  EXPECT_EQ(json_of("task_newtask", "pid=8 comm=42 clone_flags=1200000 oom_score_adj=0"),
            R"({"pid":8,"comm":"42","clone_flags":18874368,"oom_score_adj":0})");
  EXPECT_EQ(json_of("kfree", "site=0xffffffffffffffff, ptr=0000000012345678 cpu=010 id=0x21 (33)"),
            R"({"site":18446744073709551615,"ptr":"0000000012345678","cpu":10,"id":33})");
}

TEST(PrintedFields, KeepsOtherPayloadsAsText) {
  EXPECT_EQ(json_of("ext4_sync_fs", "dev 8,1 wait=1"), R"({"text":"dev 8,1 wait=1","wait":1})");
  EXPECT_EQ(json_of("tracing_mark_write", "B|1|a=\"\xff\""), R"({"buf":"B|1|a=\"\\xff\""})");
  EXPECT_EQ(json_of("anything", ""), "{}");
}

TEST(PrintedFields, ReadsASwitchAlikeInEachForm) {
  const std::string expected =
      R"({"prev_comm":"a prev_pid=1","prev_pid":5,"prev_prio":-1,"prev_state":"D|K",)"
      R"("next_comm":"b:2 [3] ==> c","next_pid":6,"next_prio":120})";
  EXPECT_EQ(json_of("sched_switch",
                    "prev_comm=a prev_pid=1 prev_pid=5 prev_prio=-1 prev_state=D|K "
                    "==> next_comm=b:2 [3] ==> c next_pid=6 next_prio=120"),
            expected);
  EXPECT_EQ(json_of("sched_switch", "a prev_pid=1:5 [-1] D|K ==> b:2 [3] ==> c:6 [120]"), expected);
  EXPECT_THAT(json_of("sched_switch",
                      "prev_comm=a prev_pid=5 prev_prio=1 prev_state=4096 "
                      "next_comm=b next_pid=6 next_prio=1"),
              testing::HasSubstr(R"("prev_state":4096,)"));
}

TEST(PrintedFields, ReadsAWakeupAlikeInEachForm) {
  for (const char* payload : {"comm=k/0:1 pid=5 prio=120 target_cpu=009", "k/0:1:5 [120] CPU:009",
                              "k/0:1:5 [120]<CANT FIND FIELD success> CPU:009"}) {
    EXPECT_EQ(json_of("sched_wakeup", payload),
              R"({"comm":"k/0:1","pid":5,"prio":120,"target_cpu":9})");
  }
  EXPECT_EQ(json_of("sched_wakeup_new", "a:5 [120] success=1 CPU:001"),
            R"({"comm":"a","pid":5,"prio":120,"success":1,"target_cpu":1})");
}

TEST(PrintedFields, ReadsNumberedSystemCalls) {
  EXPECT_EQ(json_of("sys_enter", "NR 202 (7f00, 80, 0, 0, 0, ffffffffffffffff)"),
            R"({"id":202,"args":[32512,128,0,0,0,18446744073709551615]})");
  EXPECT_EQ(json_of("sys_exit", "NR -1 = -11"), R"({"id":-1,"ret":-11})");
  EXPECT_EQ(json_of("sys_exit", "id=202 ret=-11"), R"({"id":202,"ret":-11})");
  EXPECT_THAT(arguments_of("sys_enter",
                           "id=4 args=ARRAY[01, 02, 00, 00, 02, 00, 00, 00, 03, 00, 00, "
                           "00, 04, 00, 00, 00, 05, 00, 00, 00, 06, 00, 00, 00]"),
              ElementsAre(0x201, 2, 3, 4, 5, 6));
}

TEST(PrintedFields, ReadsNamedSystemCalls) {
  for (const char* payload :
       {"uaddr: 7f00, op: 81, val: 10", "uaddr: 0x00007f00, op: 0x00000081, val: 0x00000010",
        "u32 * uaddr: 7f00, int op: 81, u32 val: 10",
        "__syscall_nr=202 uaddr=0x7f00 op=0x81 val=16",
        "uaddr: 0x7f00 (0x2), FUTEX_WAKE|FUTEX_PRIVATE_FLAG, val: 0x10"}) {
    EXPECT_THAT(arguments_of("sys_enter_futex", payload), ElementsAre(0x7f00, 0x81, 16)) << payload;
  }
  EXPECT_EQ(
      json_of("sys_enter_open", R"(filename: 0x10 "a", b", flags: O_RDWR|O_CREAT, mode: 0644)"),
      R"({"filename":"0x10 \"a\", b\"","flags":"O_RDWR|O_CREAT","mode":420})");
  EXPECT_THAT(arguments_of("sys_enter_getpid", ""), ElementsAre());
  EXPECT_EQ(json_of("sys_exit_futex", "0xfffffffffffffff5"), R"({"ret":-11})");
  EXPECT_EQ(json_of("sys_exit_futex", "0xfffffff5"), R"({"ret":-11})");
  EXPECT_EQ(json_of("sys_exit_mmap", "0xb7700000"), R"({"ret":3077570560})");
}

TEST(PrintedFields, ReadsBlockRequestsOfEachEra) {
  const std::string start = R"({"dev":8388609,"rwbs":"WS","sector":64,"nr_sector":8,)";
  EXPECT_EQ(json_of("block_rq_issue", "8,1 WS 0 (2a 00) 64 + 8 [a [b]]"),
            start + R"("bytes":0,"cmd":"2a 00","comm":"a [b]"})");
  EXPECT_EQ(json_of("block_rq_insert", "8,1 WS 4096 () 64 + 8 be,0,4 [12]"),
            start + R"("bytes":4096,"cmd":"","ioprio":"be,0,4","comm":"12"})");
  EXPECT_EQ(json_of("block_rq_complete", "8,1 WS () 64 + 8 [-5]"),
            start + R"("cmd":"","error":-5})");
  EXPECT_EQ(json_of("block_rq_complete", "8,1 WS () 64 + 8 0x2,0,4 [0]"),
            start + R"("cmd":"","ioprio":"0x2,0,4","error":0})");
  EXPECT_EQ(json_of("block_bio_queue", "8,1 WS 64 + 8 [dd]"), start + R"("comm":"dd"})");
  EXPECT_THAT(json_of("block_rq_complete", "8,1 FF () 18446744073709551615 + 0 [0]"),
              testing::HasSubstr(R"("sector":18446744073709551615,)"));
  EXPECT_EQ(json_of("block_plug", "[dd]"), R"({"text":"[dd]"})");
}

TEST(PrintedFields, RefusesWhatTheTimelineCouldMisread) {
  EXPECT_EQ(json_of("sched_switch",
                    "prev_comm=a prev_pid=5 prev_prio=1 prev_state=S ==> next_comm=b next_pid=6"),
            "unreadable");
  EXPECT_EQ(json_of("sched_switch", "a:5 [120] S ==> b:6"), "unreadable");
  EXPECT_EQ(json_of("sched_waking", "comm=a pid=1"), "unreadable");
  EXPECT_EQ(json_of("sys_enter", "NR 202 (7f00, 8"), "unreadable");
  EXPECT_EQ(json_of("sys_exit", "NR 202"), "unreadable");
  EXPECT_EQ(json_of("block_rq_issue", "8,1 WS 4096 () 64 +"), "unreadable");
}

}  // namespace
}  // namespace dwell::test
