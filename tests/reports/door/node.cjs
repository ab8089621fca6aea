// Tests for Node's own runner, in nested suites. The first has the fault that FAULT names.
const assert = require("node:assert/strict");
const { describe, test } = require("node:test");

const { IDS, FAULT } = process.env;

describe("hall", () =>
  describe("door", () => {
    for (const [place, id] of IDS.split(" ").entries())
      test(id, { todo: place === 0 && FAULT === "todo" }, () => assert.match(id, /^T/));
  }));
