// The views of locks, idle CPUs and devices.
import assert from "node:assert/strict";
import {
  browserTest,
  drag,
  eventually,
  paramsOf,
  region,
  sampledFile,
  saved,
  serve,
  traceFile,
} from "./harness";

// Twice, two of three CPUs stand idle while the third plans. Each time, the planner wakes the first
// worker and that wakes the second.
const phases = serve(() => {
  const sleep = (at: number, call: string, stack: string) => `
    ${at}ms enter 8 ${call} 4096 0 | ${at}ms block 8 stack=main;${stack}
    ${at}ms enter 9 ${call} 8192 0 | ${at}ms block 9 stack=main;${stack}`;
  const wake = (at: number) => `
    ${at}ms enter 7 futex 4096 1 | ${at}ms wake 8 by=7 stack=main;hand_out | ${at}ms exit 7 1
    ${at}ms run 8 | ${at}ms exit 8 0 | ${at}ms enter 8 futex 8192 1 | ${at}ms wake 9 by=8
    ${at}ms exit 8 1 | ${at + 1}ms run 9 | ${at + 1}ms exit 9 0`;
  return traceFile(`
    0 thread 7 name=planner cpu=0 | 0 thread 8 name=<b>first cpu=1 | 0 thread 9 name=second cpu=2
    0 run 7 cpu=0 | 0 run 8 cpu=1 | 0 run 9 cpu=2 | 0 sample 7 400ms main;plan
    ${sleep(20, "futex", "take;pthread_mutex_lock")} ${wake(220)}
    ${sleep(280, "poll", "listen_to")} ${wake(340)}
    400ms end`);
});

const writer = serve(() => {
  const writes = (from: number) =>
    Array.from(
      { length: 10 },
      (_, i) => `${from + 5 * i + 4}ms request vda write 100000 dur=4ms by=7`,
    ).join("|");
  return traceFile(`0 thread 7 name=writer | 0 run 7 | ${writes(0)}
    49ms enter 7 nanosleep | 49ms block 7 stack=main;back_off | 100ms wake 7 kind=timer | 100ms run 7 | 100ms exit 7 0
    ${writes(100)} | 150ms end`);
});

const sampled = serve(() => sampledFile([["sample", 7, 0, "5ms", "main;work"]]));

browserTest("an idle gap leads to its calls", async ({ page, open }) => {
  await open(phases, "view=idle");
  const causes = region(page, "What left the CPUs idle");
  await causes.getByRole("row", { name: /2.*futex in take/ }).waitFor();
  await region(page, "What ran meanwhile").getByText("plan", { exact: true }).waitFor();

  await drag(region(page, "Busy CPUs"), [0.78, 0.3], [0.78, 0.3]);
  await causes.getByRole("row", { name: /2.*poll in listen_to/ }).waitFor();
  await page.reload();
  await page.getByRole("link", { name: "Its system calls" }).click();
  await region(page, "Longest")
    .getByRole("row", { name: /60\.0 ms.*poll/ })
    .waitFor();
  assert.equal(paramsOf(page).from, "280000000");
});

browserTest("the limit on busy CPUs can be changed", async ({ page, open }) => {
  await open(phases, "view=idle");
  await page.getByLabel("Most busy CPUs").selectOption("0");
  await page.getByText("The CPUs were kept busy").waitFor();
});

browserTest(
  "a lock shows who waited and released, and its wakes are a tree",
  async ({ page, open }) => {
    await open(phases, "view=locks");
    await region(page, "Who waited").getByText("take").waitFor();
    const tree = region(page, "Wake tree");
    await tree.getByText("1 wake.").waitFor();
    await tree.getByRole("checkbox", { name: "Only this lock" }).uncheck();
    await tree.getByText("2 wakes.").waitFor();
    const svg = String(await saved(tree, "SVG"));
    const lefts = ["planner 7", "&#60;b&#62;first 8", "second 9"].map((label) =>
      Number(new RegExp(`<text x="([\\d.]+)"[^>]*>${label}<`).exec(svg)?.[1]),
    );
    assert.ok(lefts[0]! < lefts[1]! && lefts[1]! < lefts[2]!, svg);

    await tree.getByRole("button", { name: "Table" }).click();
    await tree.getByRole("gridcell", { name: "planner 7" }).click();
    await region(page, "Waker's stack").getByText("hand_out").waitFor();
    await page.goBack();
    await page.getByRole("link", { name: "Show its waits" }).click();
    await region(page, "Longest")
      .getByRole("link", { name: /20[01] ms/ })
      .waitFor();
  },
);

browserTest("a device's gap shows what its writer did", async ({ page, open }) => {
  await open(writer, "view=devices");
  await page.getByText("vda was busy 53.3% of the time").waitFor();
  await region(page, "What the writers did instead")
    .getByRole("row", { name: /nanosleep in back_off/ })
    .waitFor();
  assert.match(
    String(await saved(region(page, "Throughput"), "TSV")),
    /^ts\tbytes_per_s\n0\t25000000\n/,
  );
  await region(page, "Latency").getByText("write").click();
  await page.getByText("20 requests", { exact: true }).waitFor();
  await eventually(() => assert.equal(paramsOf(page).name, "vda write"));
});

browserTest("without a trace, each view says how to record one", async ({ page, open }) => {
  for (const [view, text] of [
    ["idle", "does not say when CPUs were idle"],
    ["devices", "has no block requests"],
    ["locks", "No thread waited for a lock"],
  ] as const) {
    await open(sampled, `view=${view}`);
    await page.getByText(text).waitFor();
  }
});
