import assert from "node:assert/strict";
import { browserTest, paramsOf, sampledFile, serve } from "./harness";

const server = serve(() =>
  sampledFile([
    ["thread", 7, "reader"],
    ["thread", 8, "writer"],
    ["sample", 7, 0, "2s", "main;parse"],
    ["sample", 8, 0, "1s", "main;format"],
  ]),
);

browserTest("the selection survives a reload, and Back undoes it", async ({ page, open }) => {
  await open(server);
  await page.getByRole("button", { name: "All 2.00 s" }).click();
  await page.getByLabel("From", { exact: true }).fill("250ms");
  await page.keyboard.press("Enter");
  await page.getByRole("button", { name: "All 2 threads" }).click();
  await page.getByRole("grid", { name: "Threads to select" }).getByText("writer").click();
  await page.keyboard.press("Escape");
  await page.getByRole("group", { name: "States" }).getByText("running").click();

  await page.reload();
  await page.getByRole("button", { name: "250 ms – 2 s" }).waitFor();
  await page.getByRole("button", { name: "1 of 2 threads" }).waitFor();
  await page.getByRole("button", { name: "running", pressed: true }).waitFor();

  await page.goBack();
  await page.goBack();
  await page.getByRole("button", { name: "All 2 threads" }).waitFor();
  assert.deepEqual(paramsOf(page), { from: "250000000", to: "2000000000" });
});

browserTest("the theme follows the system until it is switched", async ({ page, open }) => {
  await page.emulateMedia({ colorScheme: "dark" });
  await open(server);
  await page.getByRole("button", { name: "Switch to the light theme" }).click();
  await page.reload();
  await page.locator("html[data-theme=light]").waitFor();
});

browserTest("? lists the keys", async ({ page, open }) => {
  await open(server);
  await page.getByRole("navigation").waitFor();
  await page.keyboard.press("?");
  await page.getByRole("dialog").getByText("Select everything again").waitFor();
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
});

browserTest("a bad link gets its cause and remedy", async ({ page, open, expectError }) => {
  expectError(/status of 400/);
  await open(server, "threads=99");
  await page.getByRole("alert").filter({ hasText: "has no such thread" }).first().waitFor();
  await page.getByRole("button", { name: "Clear" }).click();
  await page.getByRole("gridcell", { name: "reader" }).first().waitFor();
});
