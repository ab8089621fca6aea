// Two projects, so that one report holds each test twice.
module.exports = { testMatch: "playwright.cjs", workers: 1, projects: [{ name: "chromium" }, { name: "firefox" }] };
