import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import type { Page } from "playwright-core";
import { program, startProgram } from "./browser";
import {
  browserTest,
  eventually,
  paramsOf,
  region,
  sampledFile,
  scratch,
  serveWith,
} from "./harness";

const run = promisify(execFile);
const WRITE = "for-writing";
const READ = "for-reading";

function fleetServer(name: string, fill: (url: string) => Promise<unknown>) {
  return serveWith(async () => {
    const options = [WRITE, READ].flatMap((token) => {
      writeFileSync(join(scratch, token), token);
      return [token === WRITE ? "--write-token-file" : "--read-token-file", join(scratch, token)];
    });
    const server = await startProgram(
      "server",
      "--data",
      join(scratch, name),
      "--listen",
      "0",
      ...options,
    );
    await fill(server.url).catch(async (error: unknown) => {
      await server.stop();
      throw error;
    });
    return server;
  });
}

const asWriter = { env: { ...process.env, DWELL_TOKEN: WRITE } };

const simulated = fleetServer("simulated", (url) => {
  const start = Math.round(Date.now() / 1000) - 3000;
  const plan = [12, start, 4, 600, start + 700].map(String);
  return run(program("DWELL_SIMULATE_FLEET"), [url, ...plan], asWriter);
});

async function signIn(page: Page, token = READ): Promise<void> {
  await page.getByLabel("Token").fill(token);
  await page.getByRole("button", { name: "Open" }).click();
}

browserTest("the stall is the first outlier, with its host and waker", async (visit) => {
  const { page, open, expectError } = visit;
  expectError(/status of 40[13]/);
  await open(simulated);
  await signIn(page, WRITE);
  await page.getByRole("alert").getByText("not for reading").waitFor();
  await signIn(page);
  const first = region(page, "Rare and long").getByRole("row").nth(1);
  assert.match(await first.innerText(), /2\.00 s[^]*web-0005[^]*reload_certificates/);
  await region(page, "Wait").getByText("housekeeping 801").waitFor();
  await region(page, "Waker's stack").getByText("rotate_logs").waitFor();

  await page.getByRole("link", { name: "All long waits at this stack" }).click();
  await page.reload();
  await region(page, "Longest waits").getByText("web-0005").waitFor();
  assert.equal(await region(page, "Longest waits").getByRole("row").count(), 2);
  assert.ok(!page.url().includes(READ));
});

browserTest("filters narrow the top stacks, and a group leads on", async (visit) => {
  const { page, open, expectError } = visit;
  expectError(/status of 401/);
  await open(simulated, "view=top");
  await signIn(page);
  await page.getByLabel("Least length").selectOption("1s");
  await region(page, "Most expensive stacks").getByText("reload_certificates").click();
  await region(page, "Waits by length").waitFor();
  await eventually(async () =>
    assert.equal(await region(page, "By host").getByRole("row").count(), 2),
  );
  await region(page, "By host").getByText("web-0005").click();
  assert.equal(paramsOf(page).match, "host=web-0005");
  await page.getByText(/^1 host, /).waitFor();

  await page.getByRole("button", { name: "Labels" }).click();
  await page.getByLabel("Label", { exact: true }).selectOption("release");
  await page.getByLabel("Value").fill("none,such");
  await page.getByRole("button", { name: "Add" }).click();
  await page.getByText("No upload matches").waitFor();
});

browserTest("groups that are alike show no finding, and stacks make flames", async (visit) => {
  const { page, open, expectError } = visit;
  expectError(/status of (401|422)/);
  await open(simulated, "view=diff");
  await signIn(page);
  await page.getByText("no upload is in the earlier period").waitFor();
  await page.getByLabel("Compare by").selectOption("group");
  await page.getByText("No stack differs by more than host-to-host noise").waitFor();
  await page.getByText("From group=a (6 hosts) to group=b (6 hosts)").waitFor();

  await page.getByRole("link", { name: "Flame graph" }).click();
  await page.getByLabel("Split").selectOption("release");
  await page.getByRole("button", { name: "Call tree" }).click();
  await page.getByLabel("Search functions").fill("serialize_reply");
  await page.getByText(/^[1-9]\.\d% matches$/).waitFor();
});

const hostile = fleetServer("hostile", (url) => {
  const name = "<img src=x onerror=alert(1)>";
  const file = sampledFile([["sample", 7, 0, "1ms", `main;${name}`]]);
  return run(
    program("DWELL"),
    ["push", file, "--server", url, "--label", `host=${name}`],
    asWriter,
  );
});

browserTest("names and labels stay text", async ({ page, open, expectError }) => {
  expectError(/status of 401/);
  await open(hostile, "view=top&since=all");
  await signIn(page);
  await region(page, "Frames").getByText("<img src=x onerror=alert(1)>").waitFor();
  await region(page, "By host").getByText("<img src=x onerror=alert(1)>").waitFor();
  assert.equal(await page.locator("img").count(), 0);
});
