// Usage: node speed.mjs TRACE PROFILE
// Drives Chromium for bench/benchmarks/ui_speed.py, and prints lists of measurements as JSON.
import { readFileSync } from "node:fs";
import type { Browser, Page } from "playwright-core";
import { launchChromium, startServer } from "./browser";

type Figures = Record<string, number[]>;
type Input = { key: string } | { x: number; y: number };

const peakMegabytes = (pid = 0): number =>
  Number(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, "utf8"))?.[1]) / 976.5625;

async function tabMegabytes(browser: Browser): Promise<number> {
  const session = await browser.newBrowserCDPSession();
  const { processInfo } = await session.send("SystemInfo.getProcessInfo");
  const renderers = processInfo.filter(({ type }) => type === "renderer");
  return Math.max(...renderers.map(({ id }) => peakMegabytes(id)));
}

/** Milliseconds from a key or a click until the server's answer, if it needs one, is painted. */
function timed(page: Page, input: Input): Promise<number> {
  return page.evaluate(async (given) => {
    const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    await painted();
    const start = performance.now();
    if ("key" in given) {
      const target = document.activeElement ?? document.body;
      target.dispatchEvent(new KeyboardEvent("keydown", { ...given, bubbles: true }));
    } else {
      const event = { clientX: given.x, clientY: given.y, pointerId: 1, bubbles: true };
      for (const type of ["pointerdown", "pointerup", "click"]) {
        document.elementFromPoint(given.x, given.y)?.dispatchEvent(new PointerEvent(type, event));
      }
    }
    do await painted();
    while (document.querySelector("[aria-busy=true]"));
    if (document.querySelector("[role=alert]")) throw new Error(document.body.innerText);
    return performance.now() - start;
  }, input);
}

async function press(page: Page, keys: string[], times: number, into: number[] = []) {
  for (let i = 0; i < times; i++) for (const key of keys) into.push(await timed(page, { key }));
  return into;
}

/** It begins at once, while the server still reads ahead. */
async function useTimeline(page: Page): Promise<Figures> {
  const [zoom, pan, scroll, next] = [[], [], [], []] as [number[], number[], number[], number[]];
  for (const tracks of ["threads", "CPUs", "threads further down"]) {
    if (tracks !== "threads") await press(page, ["c"], 1, scroll);
    if (tracks !== "threads") await press(page, ["PageDown"], tracks === "CPUs" ? 1 : 8, scroll);
    for (let depth = 0; depth < 8; depth++) {
      await press(page, ["w"], 3, zoom);
      await press(page, ["d", "d", "a"], 1, pan);
    }
    await press(page, ["ArrowRight"], 30, next);
    await press(page, ["ArrowDown"], 1);
    await press(page, ["ArrowRight"], 30, next);
    await press(page, ["s"], 24, zoom);
    await press(page, ["Escape"], 1);
  }
  return { zoom, pan, scroll, next };
}

/** Zooms three frames deep and out again, all over the graph. */
async function useFlameGraph(page: Page): Promise<Figures> {
  const box = await page.locator("main canvas").last().boundingBox();
  if (!box) throw new Error("there is no flame graph");
  const flame_zoom = [];
  for (let round = 0; round < 20; round++) {
    for (const depth of [4, 6, 8]) {
      const [x, y] = [box.x + box.width * (0.02 + round * 0.045), box.y + 18 * depth + 9];
      const before = page.url();
      const time = await timed(page, { x, y });
      if (page.url() !== before) flame_zoom.push(time);
    }
    await press(page, ["Escape"], 1, flame_zoom);
  }
  if (flame_zoom.length < 40) throw new Error("clicks do not zoom the flame graph");
  return { flame_zoom };
}

/** Its first view counts from the start of `dwell ui`. */
async function measure(file: string, view: string, drive: (page: Page) => Promise<Figures>) {
  const browser = await launchChromium();
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  const start = performance.now();
  const server = await startServer(file);
  await page.goto(`${server.url}#view=${view}`);
  await page.waitForFunction(
    () =>
      document.querySelector("main canvas") &&
      !document.querySelector(".plot > .loading") &&
      !document.querySelector("[aria-label=Activity]")?.textContent?.includes("Loading"),
  );
  const first = performance.now() - start;
  await page.waitForFunction(() => !document.querySelector("[aria-busy=true]"));
  const figures = {
    [`${view}_first`]: [first],
    [`${view}_whole`]: [performance.now() - start],
    ...(await drive(page)),
    [`${view}_tab`]: [await tabMegabytes(browser)],
    [`${view}_server`]: [peakMegabytes(server.pid)],
  };
  await browser.close();
  await server.stop();
  return figures;
}

const [trace, profile] = process.argv.slice(2);
console.log(
  JSON.stringify({
    ...(trace ? await measure(trace, "overview", () => Promise.resolve({})) : {}),
    ...(trace ? await measure(trace, "timeline", useTimeline) : {}),
    ...(profile ? await measure(profile, "flame", useFlameGraph) : {}),
  }),
);
