// A script as people write one. Each look is redirected twice, and each user's second order ends in `fail()`.

/* global __ENV */

import { fail, group, sleep } from "k6";
import exec from "k6/execution";
import http from "k6/http";

const scenario = (name) => ({ executor: "per-vu-iterations", vus: 4, iterations: 3, exec: name });
export const options = { scenarios: { looking: scenario("look"), ordering: scenario("order") } };

const get = (redirects, name) => http.get(`${__ENV.SERVER}/${redirects}`, { tags: { name } });

export function setup() {
  get(0, "Look");
}

export function look() {
  get(2, "Look");
  sleep(0.6);
}

export function order() {
  group("Order", () => {
    get(1, "opens the basket");
    if (exec.vu.iterationInScenario === 1) fail("the basket is empty");
    get(0, "pays");
  });
  sleep(0.6);
}
