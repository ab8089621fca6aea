// Tests for Jest. The first has the fault that FAULT names.
const { afterAll, expect, test } = require("@jest/globals");

const { IDS, FAULT } = process.env;

afterAll(() => expect(FAULT).not.toBe("teardown"));
for (const [place, id] of IDS.split(" ").entries()) {
  if (place === 0 && FAULT === "todo") test.todo(id);
  else test(id, () => expect(id).toMatch(/^T/));
}
