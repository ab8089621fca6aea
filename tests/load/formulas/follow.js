// Follows uses through a script's tables, and prints how many steps of each they allow.

import { Values, generator } from "./usecast_values.js";
import { Round } from "./usecast_walker.js";

const TABLES = ["states", "labels", "partitions", "copies"];
const [tables, uses] = JSON.parse(globalThis.open("./uses.json"));
const plan = { ...tables, ...Object.fromEntries(TABLES.map((name) => [name, (index) => tables[name][index]])) };

function allowedSteps(use) {
  const round = new Round(plan, new Values(plan, generator("1")), plan.workloads[0].start);
  for (const [number, [text, values]] of use.entries()) {
    const alike = round.nextArcs().filter(({ label }) => label && plan.steps[label.step].text === text);
    const taken = alike.flatMap((arc) => {
      const { args, memory } = round.values.resolve(arc.label.args, arc.memory);
      return round.values.accept(args, values, memory).map((way) => ({ ...arc, memory: way.memory }));
    });
    if (!taken.length) return number;
    round.advance(taken);
  }
  return use.length;
}

export default function () {
  console.log(`allowed: ${uses.map(allowedSteps).join(" ")}`);
}
