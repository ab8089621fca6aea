// Plays rounds against a system that says nothing, and prints what the definitions are told in each.

import { current, step } from "./usecast_runtime.js";
import { Values, generator } from "./usecast_values.js";
import { Round } from "./usecast_walker.js";

const TABLES = ["states", "labels", "partitions", "copies"];
const [whole, count] = JSON.parse(globalThis.open("./rounds.json"));
const plan = { ...whole, ...Object.fromEntries(TABLES.map((name) => [name, (index) => whole[name][index]])) };
const rounds = [];

for (const { actor, text } of plan.steps) {
  step(`${actor}: ${text}`, (_, values) => void rounds.at(-1).push([text, current.lane, current.takes, values]));
}

export default function () {
  const hooks = { reset: () => rounds.push([]), listen: () => null };
  const values = new Values(plan, generator("1"));
  for (let round = 0; round < count; round++) {
    const record = new Round(plan, values, plan.workloads[0].start).play(hooks);
    if (record.verdict !== "pass") throw new Error(record.message);
  }
  console.log(`rounds: ${JSON.stringify(rounds)}`);
}
