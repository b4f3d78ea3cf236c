// The rules of docs/ui.md, as Chromium meets them. Every server here is the test's own.
import assert from "node:assert/strict";
import { existsSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { type AddressInfo, connect, createServer as createRelay, type Server } from "node:net";
import { join } from "node:path";
import { launchChromium } from "./browser";
import { browserTest, eventually, region, sampledFile, saved, scratch, serve } from "./harness";

const MARKUP = "<script>alert(1)</script><img src=x onerror=alert(2)>";
const file = () =>
  sampledFile([
    ["thread", 7, MARKUP],
    ["wait", 7, 0, "5ms", `main;${MARKUP}`, "sleeping"],
  ]);
const server = serve(file);
const hurried = serve(() => [file(), "--query-time", "500ms"]);
const frugal = serve(() => [file(), "--query-memory", "400"]);

const sql = (query: string) => `view=sql&query=${encodeURIComponent(query)}`;

/** Returns its port. It does not keep the test from ending. */
async function listening(listener: Server): Promise<number> {
  await new Promise<void>((resolve) => listener.listen(0, "127.0.0.1", resolve));
  listener.unref();
  return (listener.address() as AddressInfo).port;
}

async function otherSite() {
  const seen: { url?: string; referer?: string }[] = [];
  const port = await listening(
    createServer(({ url, headers }, response) => {
      seen.push({ url, referer: headers.referer });
      response.writeHead(200, { "Content-Type": "text/html" }).end("<!doctype html><p>Other");
    }),
  );
  return { url: `http://127.0.0.1:${port}/`, seen };
}

browserTest("nothing is served without the token", async ({ page, expectError }) => {
  expectError(/status of 403/);
  const { origin, hostname } = new URL((await server()).url);
  assert.equal(hostname, "127.0.0.1");
  for (const path of ["/", "/api/recording", `/${"0".repeat(32)}/`]) {
    assert.equal((await page.goto(origin + path))?.status(), 403);
    await page.getByText("open the URL that dwell ui printed").waitFor();
  }
});

browserTest("a link works through a tunnel on another port", async ({ page }) => {
  const { port, pathname } = new URL((await server()).url);
  const near = await listening(
    createRelay((client) => {
      const far = connect(Number(port), "127.0.0.1");
      client.on("error", () => far.destroy()).pipe(far);
      far.on("error", () => client.destroy()).pipe(client);
    }),
  );
  // Long enough to go by POST, which carries an Origin.
  await page.goto(
    `http://localhost:${near}${pathname}#${sql(`SELECT 6 * 7 -- ${"x".repeat(3000)}`)}`,
  );
  await page.getByRole("gridcell", { name: "42" }).waitFor();
});

browserTest("another name for this machine is refused", async () => {
  const browser = await launchChromium(
    "--host-resolver-rules=MAP other.test 127.0.0.1",
    "--no-proxy-server",
  );
  try {
    const page = await browser.newPage();
    const response = await page.goto((await server()).url.replace("127.0.0.1", "other.test"));
    assert.equal(response?.status(), 403);
  } finally {
    await browser.close();
  }
});

browserTest("another site's page is refused even with the token", async ({ page, expectError }) => {
  expectError(/CORS|ERR_FAILED|ERR_BLOCKED|403|frame-ancestors/);
  const { url } = await server();
  await page.goto((await otherSite()).url);
  const session = await page.context().newCDPSession(page);
  const statuses: number[] = [];
  session.on("Network.responseReceivedExtraInfo", ({ statusCode, headers }) => {
    if (headers["Content-Security-Policy"]) statuses.push(statusCode);
  });
  await session.send("Network.enable");
  const outcome = await page.evaluate(
    (api) =>
      fetch(api, { method: "POST", body: "query=FROM threads" }).then(
        () => "read",
        () => "refused",
      ),
    `${url}api/sql`,
  );
  assert.equal(outcome, "refused");
  await eventually(() => assert.deepEqual(statuses, [403]));
});

browserTest(
  "the page reaches no other server, and tells none its token",
  async ({ page, open, expectError }) => {
    expectError(/Content Security Policy/);
    const other = await otherSite();
    await open(server, "view=latency");
    await region(page, "Histogram").waitFor();
    const blocked = await page.evaluate(async (url) => {
      const violation = () =>
        new Promise<string>((resolve) =>
          addEventListener(
            "securitypolicyviolation",
            (event) => resolve(event.effectiveDirective),
            { once: true },
          ),
        );
      const directives = [];
      for (const attempt of [
        () => void fetch(url).catch(String),
        () => (new Image().src = url),
        () =>
          document.body.append(
            Object.assign(document.createElement("script"), { text: "alert(1)" }),
          ),
      ]) {
        const reported = violation();
        attempt();
        directives.push(await reported);
      }
      return directives;
    }, other.url);
    assert.deepEqual(blocked, ["connect-src", "img-src", "script-src-elem"]);
    assert.equal(other.seen.length, 0);
    await page.evaluate((url) => location.assign(url), other.url);
    await page.getByText("Other", { exact: true }).waitFor();
    assert.deepEqual(other.seen[0], { url: "/", referer: undefined });
  },
);

browserTest("SQL only reads, and only the recording", async ({ page, open, expectError }) => {
  expectError(/status of 422/);
  const [other, copy] = [join(scratch, "other.txt"), join(scratch, "copy.csv")];
  writeFileSync(other, "private");
  await open(server, sql(`COPY threads TO '${copy}'`));
  await page.getByRole("alert").getByText("only one SELECT").waitFor();
  assert.ok(!existsSync(copy));
  await open(server, sql(`FROM read_text('${other}')`));
  await page.getByRole("alert").getByText("only this recording").waitFor();
});

browserTest("SQL is stopped at its limits", async ({ page, open, expectError }) => {
  expectError(/status of 422/);
  await open(hurried, sql("SELECT sum(hash(range)) FROM range(1e15::BIGINT)"));
  await page.getByRole("alert").getByText("stopped after 500 ms").waitFor();
  await open(frugal, sql("SELECT len(list(range)) FROM range(1e10::BIGINT)"));
  await page.getByRole("alert").getByText("MB of memory").waitFor();
});

browserTest("names stay text", async ({ page, open }) => {
  await open(server, "view=latency");
  await region(page, "Longest").getByRole("gridcell", { name: MARKUP, exact: true }).waitFor();
  await open(server, sql(`SELECT name, tid AS "${MARKUP}" FROM threads`));
  await page.getByRole("gridcell", { name: MARKUP }).waitFor();
  await page.getByRole("button", { name: "Chart", exact: true }).click();
  const svg = String(await saved(region(page, / by name$/), "SVG"));
  assert.doesNotMatch(svg, /<script|<img/);
  assert.match(svg, /script(&gt;|&#62;|>)alert/);
  assert.equal(await page.locator("main img, main script").count(), 0);
});
