import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { Page } from "playwright-core";
import { EXAMPLES } from "../src/views/sql/examples";
import { browserTest, eventually, paramsOf, region, saved, serve, traceFile } from "./harness";

const server = serve(() =>
  traceFile(`0 thread 7 name=reader | 0 thread 8 name=writer cpu=1 | 0 run 7 | 0 run 8 cpu=1
    9ms enter 7 futex | 10ms block 7 stack=main;take | 40ms wake 7 by=8 | 40ms run 7 | 41ms exit 7 -110
    50ms block 8 state=iowait stack=main;flush | 55ms wake 8 kind=disk | 55ms run 8
    100ms end`),
);

const editor = (page: Page) => page.getByRole("textbox", { name: "Query" });

async function run(page: Page, query: string): Promise<void> {
  await editor(page).fill(query);
  await page.keyboard.press("Control+Enter");
}

browserTest("a query becomes a chart, and that a file", async ({ page, open }) => {
  await open(server, "view=sql");
  await run(page, "SELECT ts, dur, state FROM waits");
  await page.getByRole("gridcell", { name: "30.0 ms" }).waitFor();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Save TSV" }).click(),
  ]);
  assert.match(readFileSync(await download.path(), "utf8"), /^10000000\t30000000\tsleeping$/m);

  await page.getByRole("button", { name: "Chart", exact: true }).click();
  await page.reload();
  const chart = region(page, "dur over ts, for each state");
  assert.match(String(await saved(chart, "TSV")), /^50000000\t5000000\tiowait$/m);
  assert.match(String(await saved(chart, "SVG")), /<svg[^]*>iowait</);
  assert.equal((await saved(chart, "PNG")).toString("latin1", 1, 4), "PNG");

  await run(page, "SELECT state, sum(ns) AS total_ns FROM thread_time GROUP BY state");
  assert.match(String(await saved(region(page, "total_ns by state"), "SVG")), />165 ms</);
});

browserTest("rows obey the selection, and lead to the timeline", async ({ page, open }) => {
  await open(server, "view=sql&states=iowait");
  await run(page, "SELECT ts, dur, tid FROM waits");
  await page.getByText(/^1 row in/).waitFor();
  await page.getByRole("gridcell", { name: "5.00 ms" }).click();
  await eventually(() => {
    const { view, at, thread } = paramsOf(page);
    assert.deepEqual([view, at, thread], ["timeline", "50000000", "2"]);
  });
});

browserTest(
  "names are completed, and letters are not taken for the page's keys",
  async ({ page, open }) => {
    await open(server, "view=sql");
    await page.getByText("futex_wakes", { exact: true }).first().waitFor();
    await editor(page).fill("");
    await page.keyboard.type("FROM waits w SELECT 1, w.runq");
    await page.getByRole("option", { name: /runqueue_ns/ }).click();
    assert.equal(await editor(page).innerText(), "FROM waits w SELECT 1, w.runqueue_ns");
    await page.locator("html[data-theme=light]").waitFor();
  },
);

browserTest(
  "a long query is cancelled, and a wrong one explained",
  async ({ page, open, expectError }) => {
    expectError(/status of 422/);
    await open(server, "view=sql");
    const sent = page.waitForRequest(/api\/sql\?/);
    await run(page, "SELECT sum(hash(range)) FROM range(1e15::BIGINT)");
    await sent;
    const aborted = page.waitForEvent("requestfailed");
    await page.getByRole("button", { name: "Cancel" }).click();
    await aborted;
    await page.getByText("The query was cancelled").waitFor();
    await run(page, "SELECT durr FROM waits");
    await page.getByRole("alert").getByText('"dur"').waitFor();
  },
);

browserTest("every example finds rows", async () => {
  const { url } = await server();
  for (const { title, query } of EXAMPLES) {
    const response = await fetch(`${url}api/sql`, {
      method: "POST",
      body: new URLSearchParams({ query }),
    });
    const answer = (await response.json()) as { rows?: unknown[] };
    assert.ok(answer.rows?.length, `${title}: ${JSON.stringify(answer)}`);
  }
});
