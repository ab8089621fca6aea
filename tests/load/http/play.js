// Plays rounds of the first workload, and prints the record of each.

import { usecast_open } from "./usecast_http.js";
import { Values, generator } from "./usecast_values.js";
import { Round } from "./usecast_walker.js";

const TABLES = ["states", "labels", "partitions", "copies"];
const [whole, count] = JSON.parse(globalThis.open("./rounds.json"));
const plan = { ...whole, ...Object.fromEntries(TABLES.map((name) => [name, (index) => whole[name][index]])) };

export default function () {
  const values = new Values(plan, generator("1"));
  for (let round = 0; round < count; round++) {
    console.log(JSON.stringify(new Round(plan, values, plan.workloads[0].start, usecast_open(0, "1")).play({})));
  }
}
