// Three real agents, each with a workload of its own, of which one stalls.
import assert from "node:assert/strict";
import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { program, startProgram } from "./browser";
import { browserTest, eventually, region, runDwell, scratch, serveWith } from "./harness";

/** `says` resolves once the program has printed that. */
function start(path: string, ...args: string[]) {
  const child: ChildProcessWithoutNullStreams = spawn(path, args);
  process.once("exit", () => child.kill("SIGKILL"));
  let output = "";
  for (const stream of [child.stdout, child.stderr])
    stream.on("data", (data) => (output += String(data)));
  const says = (text: string) => eventually(() => assert.ok(output.includes(text), output));
  return { child, says, ended: once(child, "close") };
}

async function watch(url: string, host: string, stall: number) {
  const workload = start(program("DWELL_WORKLOAD"), "stall_among_short_waits", String(stall));
  await workload.says("ready");
  const agent = start(
    program("DWELL"),
    ...["agent", "-p", String(workload.child.pid), "--server", url, "--label", `host=${host}`],
    ...["--backend", "bpf", "--spool", join(scratch, host), "--last", "5s", "--trigger", "1s"],
  );
  await agent.says("recording");
  workload.child.kill("SIGUSR1");
  await workload.says("stalled");
  workload.child.kill("SIGUSR1");
  await agent.ended;
}

const fleet = serveWith(async () => {
  const server = await startProgram("server", "--data", join(scratch, "data"), "--listen", "0");
  await Promise.all([0, 2000, 0].map((stall, index) => watch(server.url, `host${index}`, stall)));
  return server;
});

const NAME = "a real stall comes first, and leads to its flight recording";
if (process.getuid?.() !== 0) test(NAME, { skip: "the bpf backend needs root" });
else
  browserTest(NAME, async ({ page, open }) => {
    await open(fleet);
    const first = region(page, "Rare and long").getByRole("row").nth(1);
    assert.match(await first.innerText(), /host1[^]*take_order/);
    await region(page, "Waker's stack").getByText("compact_ledger").waitFor();
    const [download] = await Promise.all([
      page.waitForEvent("download"),
      page.getByRole("button", { name: "Flight recording" }).click(),
    ]);
    assert.match(runDwell("export", await download.path()), /take_order/);
  });
