import type { Reporter, TestCase } from "@playwright/test/reporter";

/** Makes a failure unexpected again, so that the JUnit report is what it would have been. */
export default class Expectations implements Reporter {
  onTestEnd(test: TestCase) {
    if (test.expectedStatus === "failed") test.expectedStatus = "passed";
  }
}
