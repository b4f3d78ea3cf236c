// Starts Chromium and `dwell ui`, for the tests and for whatever else drives the application.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { type Browser, chromium } from "playwright-core";

export function program(variable: string): string {
  const path = process.env[variable];
  if (!path) throw new Error(`${variable} is not set: run this through ctest`);
  return path;
}

/** The one in $CHROMIUM, or else on PATH. */
export function launchChromium(...flags: string[]): Promise<Browser> {
  const onPath = (process.env.PATH ?? "").split(delimiter).map((dir) => join(dir, "chromium"));
  const executablePath = process.env.CHROMIUM ?? onPath.find((path) => existsSync(path));
  if (!executablePath) throw new Error("There is no chromium on PATH: install it, or set CHROMIUM");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic", ...flags] });
}

export interface Server {
  /** That of `dwell ui` has the token, and ends in a slash. */
  url: string;
  pid?: number;
  /** Throws unless the server ends cleanly, which a sanitizer's report prevents. */
  stop: () => Promise<void>;
}

export const startServer = (file: string, ...options: string[]): Promise<Server> =>
  startProgram("ui", file, "--no-open", "--listen", "127.0.0.1:0", ...options);

/** A command of dwell's that prints its URL and then serves. */
export async function startProgram(...args: string[]): Promise<Server> {
  const child = spawn(program("DWELL"), args, { stdio: ["ignore", "pipe", "pipe"] });
  let errors = "";
  child.stderr.on("data", (data) => (errors += String(data)));
  const ended = once(child, "close");
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  const failure = () => new Error(`dwell ${args[0]} ended with ${child.exitCode}:\n${errors}`);
  const [url] = (await Promise.race([
    once(createInterface(child.stdout), "line"),
    ended.then(() => []),
  ])) as string[];
  if (!url) throw failure();
  const stop = async () => {
    child.kill("SIGTERM");
    await ended;
    process.off("exit", kill);
    if (child.exitCode !== 0) throw failure();
  };
  return { url, pid: child.pid, stop };
}
