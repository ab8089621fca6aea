// Starts `usecast edit` on a model in a new folder, and opens its page in Chromium at the size of a laptop.
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const readline = require("node:readline");
const { chromium } = require("playwright-core");

const USECAST = process.env.USECAST;

const launch = () =>
  chromium.launch({
    executablePath: execFileSync("which", ["chromium"], { encoding: "utf8" }).trim(),
    args: ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"],
  });

/** `made` are the arguments of `usecast new` after the name. */
async function edit(browser, name, ...made) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "usecast-"));
  execFileSync(USECAST, ["new", name, ...made], { cwd: folder });
  const server = spawn(USECAST, ["edit", `${name}.usage`], { cwd: folder, stdio: ["ignore", "pipe", "ignore"] });
  const [url] = await once(readline.createInterface(server.stdout), "line");
  const page = await browser.newPage({ viewport: { width: 1366, height: 768 } });
  page.setDefaultTimeout(20000);
  const [faults, others] = [[], []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
  page.on("request", (request) => request.url().startsWith(url) || faults.push(request.url()));
  const idle = () => page.waitForSelector("body:not([data-busy])");
  const settled = () =>
    page.waitForSelector('body:not([data-busy]):is([data-figures="current"], [data-figures="stale"])');
  await page.goto(url);
  await settled();
  return {
    page,
    faults,
    settled,
    /** Opens the same editor in another tab. */
    async tab() {
      const other = await browser.newPage({ viewport: { width: 1366, height: 768 } });
      other.on("pageerror", (error) => faults.push(error.message));
      others.push(other);
      await other.goto(url);
      await other.waitForSelector('body:not([data-busy])[data-figures="current"]');
      return other;
    },
    file: path.join(folder, `${name}.usage`),
    /** Presses keys, or types text that is given in a list. */
    async keys(...all) {
      for (const key of all) {
        await (Array.isArray(key) ? page.keyboard.type(key[0]) : page.keyboard.press(key));
        await idle();
      }
    },
    async close() {
      for (const open of [page, ...others]) await open.close();
      server.kill();
      fs.rmSync(folder, { recursive: true });
    },
  };
}

module.exports = { USECAST, edit, launch };
