import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { Page } from "playwright-core";
import {
  browserTest,
  downloaded,
  drag,
  eventually,
  paramsOf,
  region,
  runDwell,
  sampledFile,
  saved,
  scratch,
  serve,
} from "./harness";

const MARKUP = "</script><script>alert(1)</script>";
const LOCKING = "main;serve;post_entry;pthread_mutex_lock";

// Three clerks wait for the lock that the auditor holds. The second half has a new function.
const ledger = () =>
  sampledFile([
    ["thread", 7, MARKUP],
    ["loss", "samples in a full ring", 12, "a lower -F"],
    ["sample", 7, 0, "1s", "main;audit"],
    ["sample", 7, "1s", "1s", `main;${MARKUP}`],
    ...[8, 9, 10].flatMap((tid) => [
      ["thread", tid, "clerk"],
      ...[0, 1].map((at) => [
        "wait",
        tid,
        `${at}s`,
        "900ms",
        LOCKING,
        "sleeping",
        "futex",
        4096,
        7,
        "main;audit;pthread_mutex_unlock",
      ]),
    ]),
  ]);
const server = serve(ledger);
const starved = serve(() => sampledFile([["wait", 7, 0, "1s", "main", "runnable"]]));
const folded = serve(() => {
  const path = join(scratch, "stacks.folded");
  writeFileSync(path, "main;parse 3000\nmain;render 1000\n");
  return path;
});

const stacksIn = async (page: Page, title = "Flame graph") =>
  String(await saved(region(page, title), "TSV"));

browserTest(
  "a finding leads to its flame graph, and the link survives a reload",
  async ({ page, open }) => {
    await open(server);
    await page.getByText("Lost: samples in a full ring (12)").waitFor();
    await region(page, "Findings")
      .getByRole("link", { name: /Hot lock in post_entry/ })
      .click();
    await page.reload();
    await page.getByRole("button", { name: "Focus: post_entry" }).waitFor();
    const stacks = await stacksIn(page);
    assert.match(stacks, /^post_entry;pthread_mutex_lock\tsleeping\t5400000000$/m);
    assert.doesNotMatch(stacks, /audit/);
    await region(page, "Callers").getByText("serve").waitFor();
    await page.goBack();
    await region(page, "Findings").getByRole("link", { name: "Locks", exact: true }).click();
    await region(page, "Who released it").getByText("audit").waitFor();
  },
);

browserTest("a finding's links follow from its command", async ({ page, open }) => {
  await open(starved);
  const findings = region(page, "Findings");
  await findings.getByRole("link", { name: /^CPU starvation/ }).click();
  await eventually(() => assert.equal(paramsOf(page).states, "runnable"));
  await page.goBack();
  await findings.getByRole("link", { name: "Run queue", exact: true }).click();
  await eventually(() => assert.equal(paramsOf(page).of, "runqueue"));
});

browserTest("the flame graph zooms, searches and inverts by its keys", async ({ page, open }) => {
  await open(server, "view=flame");
  await region(page, "Flame graph").waitFor();
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await page.getByRole("button", { name: "Zoom out" }).waitFor();
  assert.doesNotMatch(await stacksIn(page), /audit/);
  await page.getByRole("button", { name: "Zoom out" }).click();
  await page.keyboard.press("/");
  await page.keyboard.type("audit");
  await page.getByText("13.5% matches").waitFor();
  await page.keyboard.press("Enter");
  await page.keyboard.press("i");
  await eventually(async () => assert.match(await stacksIn(page), /^audit;main\t/m));
  await page.keyboard.press("c");
  await page.getByRole("gridcell", { name: "audit" }).waitFor();
  const tree = String(await downloaded(region(page, "Call tree"), "TSV"));
  assert.match(tree, /^1\taudit\t\t1000000000\t1000000000$/m);
});

browserTest("two ranges are compared", async ({ page, open }) => {
  await open(server, "view=flame");
  await page.getByRole("button", { name: "Compare" }).click();
  await page.getByRole("button", { name: "The second half with the first" }).click();
  assert.match(await stacksIn(page, "Difference"), /^main;audit\trunning\t1000000000\t0$/m);
});

browserTest("a drag over the activity selects a time in every view", async ({ page, open }) => {
  await open(server);
  await region(page, "Findings").getByText("Hot lock").waitFor();
  await drag(region(page, "Activity"), [0.7, 0.4], [0.9, 0.4]);
  await eventually(() => assert.ok(Number(paramsOf(page).from) > 1e9));
  await page.getByRole("link", { name: "Flame graph" }).click();
  assert.doesNotMatch(await stacksIn(page), /audit/);
});

browserTest("an imported profile is shown in its own unit", async ({ page, open }) => {
  await open(folded);
  await region(page, "Heaviest functions, by weight")
    .getByRole("row", { name: /3,000.*parse/ })
    .click();
  await page.getByText("3,000 in all").waitFor();
});

browserTest("a saved report needs no server, and its names stay text", async ({ page }) => {
  const path = join(scratch, "report.html");
  runDwell("report", ledger(), "-o", path);
  await page.goto(pathToFileURL(path).href);
  await region(page, "Threads").getByRole("gridcell", { name: MARKUP }).waitFor();
  await region(page, "Findings").getByRole("link", { name: "Stacks", exact: true }).first().click();
  assert.match(await stacksIn(page), /^post_entry;pthread_mutex_lock\t/m);
});

browserTest(
  "a selected state hides no finding, and an empty view offers a way out",
  async ({ page, open }) => {
    await open(server, "states=running");
    await region(page, "Findings").getByText("Hot lock").waitFor();
    await open(server, "view=locks&states=running");
    await page.getByText("No thread waited for a lock in this selection").waitFor();
    await page.getByRole("button", { name: "Select everything" }).click();
    await region(page, "Who waited").getByText("post_entry").waitFor();
  },
);
