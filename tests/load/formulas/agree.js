// Walks the tables of a chain and those with formulas side by side. Both must give every step the same chance.

import { Values, generator, pick } from "./usecast_values.js";
import { Round } from "./usecast_walker.js";

const TABLES = ["states", "labels", "partitions", "copies"];
const plans = JSON.parse(globalThis.open("./plans.json")).map((plan) => ({
  ...plan,
  ...Object.fromEntries(TABLES.map((name) => [name, (index) => plan[name][index]])),
}));

const kind = (label) => `${label?.step} ${label?.attributes.lane}`;

function masses(arcs) {
  const found = {};
  for (const arc of arcs) {
    const key = `${kind(arc.label)} ${arc.inExecution}`;
    found[key] = (found[key] ?? 0) + arc.weight;
  }
  return found;
}

function showing(round, arcs, step, values) {
  const ways = (arc) => round.values.accept(arc.label.args, values, arc.memory);
  const alike = arcs.filter((arc) => kind(arc.label) === step);
  return alike.flatMap((arc) => ways(arc).map((way) => ({ ...arc, ...way, weight: arc.weight * way.chance })));
}

function assertAlike([one, other]) {
  const keys = Object.keys({ ...one, ...other });
  if (!keys.length || !keys.every((key) => Math.abs(one[key] / other[key] - 1) < 1e-9)) {
    throw new Error(JSON.stringify([one, other]));
  }
}

/** Gives the number of steps. The leader draws them, and their values. */
function walk(random, leader) {
  const rounds = plans.map((plan) => new Round(plan, new Values(plan, random), plan.workloads[0].start));
  for (let steps = 0; ; steps++) {
    const arcs = rounds.map((round) => round.nextArcs());
    assertAlike(arcs.map(masses));
    const { label, memory } = pick(random, arcs[leader]);
    if (!label) return steps;
    const args = label.args.map((arg) => ("wildcard" in arg ? { value: "any" } : arg));
    const { values } = rounds[leader].values.choose(args, memory);
    const taken = rounds.map((round, index) => showing(round, arcs[index], kind(label), values));
    assertAlike(taken.map(masses));
    rounds.forEach((round, index) => round.advance(taken[index]));
  }
}

export default function () {
  let steps = 0;
  for (let seed = 0; seed < 100; seed++) steps += walk(generator(String(seed)), seed % 2);
  console.log(`steps: ${steps}`);
}
