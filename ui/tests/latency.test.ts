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

// Two hundred quick reads, and one slow fsync.
const reads = Array.from({ length: 200 }, (_, index) => {
  const at = 1000 * (index + 1);
  return `${at}us enter 7 read | ${at + 10 + (index % 5)}us exit 7 0 stack=main;fetch`;
});
const trace = serve(() =>
  traceFile(`0 thread 7 name=<script>alert(1)</script> | 0 run 7
    ${reads.join("\n")}
    500ms enter 7 fsync | 501ms block 7 state=iowait stack=main;commit;io_schedule_[k]
    579ms request vda flush 0 dur=77ms by=7 | 579ms wake 7 kind=disk | 580ms run 7
    580ms exit 7 0 stack=main;commit
    1s end`),
);
const held = serve(() =>
  traceFile(`0 thread 7 name=waiter cpu=0 | 0 thread 9 name=holder cpu=1
    9ms enter 7 futex 0x1000 0 | 10ms block 7 stack=main;take_lock;pthread_mutex_lock
    80ms wake 7 by=9 stack=main;release_lock | 85ms run 7 | 86ms exit 7 0 | 100ms end`),
);
const sampled = serve(() => sampledFile([["wait", 7, 0, "5ms", "main;nap", "sleeping"]]));

browserTest(
  "an outlier leads to the timeline, from the list and from the cloud",
  async ({ page, open }) => {
    await open(trace, "view=latency");
    await page.getByRole("button", { name: "System calls" }).click();
    await page.getByText("201 system calls").waitFor();
    const slowest = region(page, "Longest").getByRole("row").nth(1);
    await slowest.getByText("<script>alert(1)</script> (7)").waitFor();
    await slowest.getByText("commit").click();
    const target = {
      view: "timeline",
      at: "500000000",
      dur: "80000000",
      thread: "1",
      kind: "syscall",
    };
    const assertAtTarget = () =>
      eventually(() => {
        const { view, at, dur, thread, kind } = paramsOf(page);
        assert.deepEqual({ view, at, dur, thread, kind }, target);
      });
    await assertAtTarget();

    await page.goBack();
    const chart = region(page, "Over time");
    const box = await chart.locator("canvas").boundingBox();
    assert.ok(box);
    // Half-way through the recording, at the top of the axis.
    const [x, y] = [box.x + box.width / 2 + 6, box.y + 30];
    await page.mouse.move(x, y);
    await page.getByRole("tooltip").getByText("80.0 ms fsync").waitFor();
    await page.mouse.click(x, y);
    await assertAtTarget();
  },
);

browserTest(
  "three clicks lead from an outlier to the thread that ended it",
  async ({ page, open }) => {
    await open(held, "view=overview");
    await page.getByRole("link", { name: "Latency" }).click();
    await region(page, "Longest").getByRole("link", { name: "75.0 ms" }).click();
    await region(page, "Waker's stack").getByText("release_lock").waitFor();
    await page.getByRole("button", { name: "Go to waker" }).click();
    await region(page, "Selected event").getByText("holder 9").first().waitFor();
    await eventually(() => assert.equal(paramsOf(page).thread, "2"));
  },
);

browserTest(
  "a band gives the stacks of its events alone, and survives a reload",
  async ({ page, open }) => {
    await open(trace, "view=latency&of=syscalls");
    await drag(region(page, "Histogram"), [0.6, 0.5], [0.99, 0.5]);
    await eventually(() => assert.ok(Number(paramsOf(page).least) > 100_000));
    await page.reload();
    const flames = region(page, /^Stacks during system calls/);
    const slow = String(await saved(flames, "TSV"));
    assert.match(slow, /main;commit;io_schedule_\[k\]\tiowait\t78000000/);
    assert.doesNotMatch(slow, /fetch/);

    await drag(region(page, "Over time"), [0.5, 0.6], [0.5, 0.95]);
    await flames.getByText("2.40 ms in all").waitFor();
    assert.equal(paramsOf(page).from, undefined);
  },
);

browserTest(
  "a name narrows the charts, and a heat map saves every event",
  async ({ page, open }) => {
    await open(trace, "view=latency&of=syscalls");
    await region(page, "By call").getByText("read").click();
    await page.getByText("200 system calls").waitFor();
    await page.getByRole("button", { name: "Heat map" }).click();
    const rows = String(await saved(region(page, "Over time"), "TSV"))
      .trim()
      .split("\n")
      .slice(1);
    assert.equal(
      rows.reduce((sum, row) => sum + Number(row.split("\t")[4]), 0),
      200,
    );
  },
);

browserTest("the user's query is measured", async ({ page, open }) => {
  await open(trace, "view=latency&of=query");
  await page.getByRole("textbox", { name: "Query" }).fill("FROM block_io");
  await page.getByRole("button", { name: "Run", exact: true }).click();
  const link = region(page, "Longest").getByRole("link", { name: "77.0 ms" });
  assert.match((await link.getAttribute("href")) ?? "", /at=502000000&dur=77000000&device=vda/);
});

browserTest("a sampled recording says what a trace would add", async ({ page, open }) => {
  await open(sampled, "view=latency");
  await page.getByText("1 wait", { exact: true }).waitFor();
  await page.getByRole("button", { name: "Interrupts" }).click();
  await page.getByText("--trace").waitFor();
});
