import assert from "node:assert/strict";
import type { Page } from "playwright-core";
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

// The waiter (thread_id 1) waits for the holder (2), which waits for the disk.
const CHAIN = `
  0 thread 7 name=waiter cpu=0 | 0 thread 9 name=<script>holder cpu=1
  9ms enter 7 futex 0x1000 0 | 10ms block 7 stack=main;take_lock
  19ms enter 9 read 3 | 20ms block 9 state=iowait stack=main;load_page
  59ms request sda read 4096 dur=38ms by=9
  60ms wake 9 kind=disk | 62ms run 9 | 63ms exit 9 4096
  80ms wake 7 by=9 stack=main;release_lock | 85ms run 7 | 86ms exit 7 0`;
const chain = serve(() => traceFile(`${CHAIN} | 100ms end`));

const gappy = serve(() =>
  traceFile("0 thread 7 | 10ms run other | 20ms run 7 | 80ms gap | 90ms block 7 | 100ms end"),
);

// The waker is the least active of many, so its row is far from that of the waiter.
const crowd = serve(() => {
  const others = Array.from({ length: 200 }, (_, i) => `0 thread ${100 + i} state=runnable`);
  return traceFile(`
    0 thread 7 name=waiter cpu=0 | 0 thread 9 name=far state=sleeping | ${others.join("|")}
    10ms block 7 state=blocked | 50ms wake 9 kind=timer to=1 | 50ms run 9 cpu=1
    51ms wake 7 by=9 | 52ms block 9 | 52ms run 7 | 100ms end`);
});

const sampled = serve(() =>
  sampledFile([
    ["thread", 7, "waiter"],
    ["thread", 9, "holder"],
    ["sample", 9, 0, "40ms", "main;compute"],
    ["sample", 9, "40ms", "60ms", "main;compute"],
    [
      "wait",
      7,
      "10ms",
      "70ms",
      "main;take_lock",
      "sleeping",
      "futex",
      4096,
      9,
      "main;release_lock",
    ],
  ]),
);

const timeline = (page: Page) => region(page, "Timeline");
const details = (page: Page) => region(page, "Selected event");
const settled = (page: Page) => page.locator(".timeline[aria-busy=false]").waitFor();
const selected = (page: Page, name: string | RegExp) =>
  details(page).getByRole("heading", { name, level: 2 }).waitFor();

async function picture(page: Page): Promise<string> {
  await settled(page);
  return (await saved(timeline(page), "SVG")).toString();
}

/** A point of the page on a row's first lane, from where the saved picture has its label. */
async function pointOn(page: Page, label: string, share: number): Promise<[number, number]> {
  const text = new RegExp(`<text[^>]* y="([\\d.]+)"[^>]*>${label}<`).exec(await picture(page));
  const box = await timeline(page).locator("canvas").boundingBox();
  assert.ok(text && box);
  return [box.x + 196 + share * (box.width - 210), box.y + Number(text[1]) - 3];
}

const viewportIs = (page: Page, start: number, end: number) =>
  eventually(() =>
    assert.deepEqual([paramsOf(page).start, paramsOf(page).end].map(Number), [start, end]),
  );

browserTest("a click shows both stacks, and leads to the waker", async ({ page, open }) => {
  await open(chain, "view=timeline");
  const point = await pointOn(page, "waiter", 0.4);
  await page.mouse.move(...point);
  await page.getByRole("tooltip").getByText("woken by <script>holder 9").waitFor();
  await page.mouse.click(...point);
  await selected(page, "sleeping 70.0 ms");
  await region(page, "Stack").getByText("take_lock").waitFor();
  await region(page, "Waker's stack").getByText("release_lock").waitFor();

  await page.getByRole("button", { name: "Go to waker" }).click();
  await selected(page, "running 38.0 ms");
  await page.goBack();
  await selected(page, "sleeping 70.0 ms");
});

browserTest("keys zoom and pan", async ({ page, open }) => {
  await open(chain, "view=timeline");
  await settled(page);
  await page.keyboard.press("w");
  await viewportIs(page, 18_750_000, 81_250_000);
  await page.keyboard.press("d");
  await viewportIs(page, 28_125_000, 90_625_000);
  await page.keyboard.press("a");
  await page.keyboard.press("s");
  await viewportIs(page, 0, 100_000_000);
});

browserTest("the wheel zooms, a drag pans, and one on the axis selects", async ({ page, open }) => {
  await open(chain, "view=timeline");
  await page.mouse.move(...(await pointOn(page, "waiter", 0)));
  await page.keyboard.down("Control");
  await page.mouse.wheel(0, -240);
  await page.keyboard.up("Control");
  await eventually(() => assert.equal(Math.round(Number(paramsOf(page).end) / 1e6), 50));
  await drag(timeline(page), [0.9, 0.5], [0.01, 0.5]);
  await viewportIs(page, 50_000_000, 100_000_000);
  await drag(timeline(page), [0.6, 0.05], [0.999, 0.05]);
  await eventually(() => assert.equal(paramsOf(page).to, "100000000"));
  assert.ok(Number(paramsOf(page).from) > 70e6);
});

browserTest("keys step through events, calls and wakers", async ({ page, open }) => {
  await open(chain, "view=timeline&thread=1&at=0&kind=span");
  await selected(page, "running 10.0 ms");
  for (const [key, title] of [
    ["ArrowRight", "sleeping 70.0 ms"],
    ["ArrowRight", "runnable 5.00 ms"],
    ["ArrowLeft", "sleeping 70.0 ms"],
    ["]", "futex 77.0 ms"],
    ["g", "running 38.0 ms"],
    ["ArrowLeft", "runnable 2.00 ms"],
    ["ArrowDown", "read 44.0 ms"],
  ] as const) {
    await page.keyboard.press(key);
    await selected(page, title);
  }
  await page.keyboard.press("]");
  await eventually(() => assert.equal(paramsOf(page).cursor, "63000000"));
  await page.keyboard.press("[");
  await eventually(() => assert.equal(paramsOf(page).cursor, undefined));
  await page.keyboard.press("Escape");
  await details(page).waitFor({ state: "detached" });
});

browserTest("Why? draws the critical path, and a reload keeps it", async ({ page, open }) => {
  await open(chain, "view=timeline&thread=1&at=10000000&dur=75000000&kind=wait");
  await page.getByRole("button", { name: "Why?" }).click();
  const told = region(page, "Critical path").getByText("which waits for the disk");
  await told.waitFor();
  const before = await picture(page);
  assert.match(before, />iowait: disk</);
  await page.reload();
  await told.waitFor();
  await selected(page, "Wait, sleeping 75.0 ms");
  assert.equal(await picture(page), before);
});

browserTest("a waker that is out of sight is brought up", async ({ page, open }) => {
  await open(crowd, "view=timeline&thread=1&at=10000000&kind=wait");
  assert.doesNotMatch(await picture(page), />far</);
  await page.keyboard.press("g");
  await selected(page, "running 2.00 ms");
  assert.match(await picture(page), />waiter<[^]*>far</);
});

browserTest("a link scrolls to its event, on any track", async ({ page, open }) => {
  await open(crowd, "view=timeline&thread=2&at=50000000");
  await selected(page, "running 2.00 ms");
  assert.match(await picture(page), />far</);
  await open(chain, "view=timeline&at=21000000&kind=block");
  await selected(page, "read 38.0 ms");
  await details(page).getByText("4.10 kB").waitFor();
});

browserTest("lost events are drawn as a gap", async ({ page, open }) => {
  await open(gappy, "view=timeline");
  assert.match(await picture(page), /hatched: events were lost/);
  await page.mouse.move(...(await pointOn(page, "CPU 0", 0.5)));
  await page.getByRole("tooltip").getByText("CPU 0 lost its events here").waitFor();
  await open(gappy, "view=timeline&start=0&end=10000000");
  await eventually(async () => assert.doesNotMatch(await picture(page), /hatched/));
});

browserTest("a sampled recording shows its waits and samples", async ({ page, open }) => {
  await open(sampled, "view=timeline");
  await timeline(page).getByText("Sampled:").waitFor();
  await page.mouse.click(...(await pointOn(page, "holder", 0.4)));
  await selected(page, "Sample");
  await region(page, "Stack").getByText("compute").waitFor();
  await page.mouse.click(...(await pointOn(page, "waiter", 0.5)));
  await region(page, "Waker's stack").getByText("release_lock").waitFor();
  await page.keyboard.press("y");
  await region(page, "Critical path").getByText("which runs").waitFor();
});

browserTest("it saves what is in sight", async ({ page, open }) => {
  await open(chain, "view=timeline");
  assert.match(await picture(page), /&lt;script&gt;holder|&#60;script/);
  const table = (await saved(timeline(page), "TSV")).toString();
  assert.match(table, /^waiter\t7\tstates\t10000000\t70000000\tsleeping\t$/m);
  assert.equal((await saved(timeline(page), "PNG")).subarray(1, 4).toString(), "PNG");
});

browserTest("a link to a thread that is not there says so", async ({ page, open, expectError }) => {
  expectError(/status of 400/);
  await open(chain, "view=timeline&thread=99&at=5");
  await page.getByRole("alert").getByText("there is no thread with the thread_id 99").waitFor();
});
