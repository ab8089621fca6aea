// Tests for Playwright, which need no browser. The first has the faults that FAULT names.
const { expect, test } = require("@playwright/test");

for (const [place, id] of process.env.IDS.split(" ").entries())
  test(id, () => {
    const faults = place === 0 ? process.env.FAULT : "";
    test.fail(faults.includes("expected"));
    expect(faults).not.toContain("fails");
    expect(faults === "flaky" && test.info().retry === 0).toBe(false);
  });
