//   const server = serve(() => traceFile("0 run 7 | 10ms block 7 | 20ms end"));
//   browserTest("shows the thread", async ({ page, open }) => {
//     await open(server, "view=overview");
//     await page.getByText("t7").waitFor();
//   });
//
// Wait for what should appear, never for a time: the server may be sanitized and the machine busy.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Browser, Locator, Page } from "playwright-core";
import { launchChromium, program, type Server, startServer } from "./browser";

const PATIENCE_MS = 60_000;

export const scratch = mkdtempSync(join(tmpdir(), "dwell-browser-"));
let files = 0;
let browser: Promise<Browser> | undefined;
const servers: Promise<Server>[] = [];

// Node 18 runs a top-level after() only once nothing else keeps it alive, which the browser and
// the servers do. So the last test of a file cleans up.
let testsLeft = 0;
async function cleanUp(): Promise<void> {
  await (await browser)?.close();
  await Promise.all(servers.splice(0).map(async (server) => (await server).stop()));
}
after(() => rmSync(scratch, { recursive: true, force: true }));

function written(kind: string, input: string): string {
  const path = join(scratch, `${kind}-${++files}.dwell`);
  execFileSync(program("DWELL_WRITE_RECORDING"), [kind, path], { input });
  return path;
}

/** The text is that of tests/traces/trace.h. Returns the path. */
export const traceFile = (text: string): string => written("trace", text);

/** The rows are those of tests/browser/write_recording.cpp. Returns the path. */
export const sampledFile = (rows: readonly (readonly (string | number)[])[]): string =>
  written("sampled", rows.map((row) => row.join("\t")).join("\n"));

export const runDwell = (...args: string[]): string =>
  execFileSync(program("DWELL"), args, { encoding: "utf8" });

export type LazyServer = () => Promise<Server>;

/** A server that starts on first use. */
export function serveWith(start: () => Promise<Server>): LazyServer {
  let server: Promise<Server> | undefined;
  return () => {
    if (!server) servers.push((server = start()));
    return server;
  };
}

/** Likewise `dwell ui`. `args` gives its file, or its file and options. */
export const serve = (args: () => string | [string, ...string[]]): LazyServer =>
  serveWith(() => {
    const given = args();
    return typeof given === "string" ? startServer(given) : startServer(...given);
  });

export interface Visit {
  page: Page;
  /** Loads the application, with the parameters of a view. */
  open: (server: LazyServer, fragment?: string) => Promise<void>;
  /** Lets such console errors pass. Chromium logs one for each response that is a refusal. */
  expectError: (pattern: RegExp) => void;
}

async function visit(body: (visit: Visit) => Promise<void>): Promise<void> {
  const context = await (
    await (browser ??= launchChromium())
  ).newContext({ viewport: { width: 1366, height: 768 }, reducedMotion: "reduce" });
  context.setDefaultTimeout(PATIENCE_MS);
  const faults: string[] = [];
  const expected: RegExp[] = [];
  context.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  context.on("weberror", (error) => faults.push(error.error().stack ?? error.error().message));
  context.on("dialog", (dialog) => {
    faults.push(`a script opened a dialog: ${dialog.message()}`);
    void dialog.dismiss();
  });
  context.on("request", (request) => {
    const local = /^(http:\/\/(127\.0\.0\.1|localhost)[:/]|(blob|data|file):)/.test(request.url());
    if (!local) faults.push(`a request left loopback: ${request.url()}`);
  });
  const page = await context.newPage();
  const open = async (server: LazyServer, fragment = "") => {
    await page.goto(`${(await server()).url}#${fragment}`);
  };
  try {
    await body({ page, open, expectError: (pattern) => void expected.push(pattern) });
  } catch (error) {
    const text = await page.locator("body").innerText().catch(String);
    console.log(`At ${page.url()}, with ${JSON.stringify(faults)}, the page said:\n${text}`);
    throw error;
  } finally {
    await context.close();
  }
  assert.deepEqual(
    faults.filter((fault) => !expected.some((pattern) => pattern.test(fault))),
    [],
  );
}

/** A test in a new browser profile. A console error, a dialog or a request off loopback fails it. */
export function browserTest(name: string, body: (visit: Visit) => Promise<void>): void {
  ++testsLeft;
  test(name, async () => {
    try {
      await visit(body);
    } finally {
      if (--testsLeft === 0) await cleanUp();
    }
  });
}

/** Repeats the assertions until they hold. */
export async function eventually(check: () => void | Promise<void>): Promise<void> {
  for (const deadline = Date.now() + PATIENCE_MS; ; await sleep(100)) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
    }
  }
}

/** The parameters in the page's address. */
export const paramsOf = (page: Page): Record<string, string | undefined> =>
  Object.fromEntries(new URLSearchParams(new URL(page.url()).hash.slice(1)));

/** A chart or a card, by its title. */
export const region = (page: Page, name: string | RegExp): Locator =>
  page.getByRole("region", { name, exact: true });

/** Saves the chart through its menu, and returns the file. */
export async function saved(chart: Locator, kind: "SVG" | "PNG" | "TSV"): Promise<Buffer> {
  await chart.getByRole("button", { name: "Save" }).click();
  return downloaded(chart, kind);
}

/** The file that the card's button for that kind gives. */
export async function downloaded(chart: Locator, kind: "SVG" | "PNG" | "TSV"): Promise<Buffer> {
  const [download] = await Promise.all([
    chart.page().waitForEvent("download"),
    chart.getByRole("button", { name: kind }).click(),
  ]);
  assert.ok(download.suggestedFilename().endsWith(`.${kind.toLowerCase()}`));
  return readFileSync(await download.path());
}

/** Drags over the chart, between points given as shares of its width and height. */
export async function drag(chart: Locator, from: [number, number], to: [number, number]) {
  const canvas = chart.locator("canvas");
  await canvas.scrollIntoViewIfNeeded();
  const box = await canvas.boundingBox();
  assert.ok(box);
  const { mouse } = chart.page();
  await mouse.move(box.x + from[0] * box.width, box.y + from[1] * box.height);
  await mouse.down();
  await mouse.move(box.x + to[0] * box.width, box.y + to[1] * box.height, { steps: 3 });
  await mouse.up();
}
