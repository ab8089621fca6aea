// A system that gives the answers of a row, and definitions that slip where it says so. Each waits by a promise.

import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@playwright/test";
import { Inconclusive, NotImplemented, current, step } from "./usecast_runtime.js";

type Data = Record<string, any>;
export type System = { row: Data; unheard: Data[]; toCome: Data[]; askedAt: number };
export type Said = Data;

const { cases, steps } = JSON.parse(readFileSync("puppet.json", "utf8"));

const ERRORS: Record<string, new (message: string) => Error> = {
  exception: TypeError,
  inconclusive: Inconclusive,
  skeleton: NotImplemented,
};
const CONVERSIONS: Record<string, (value: any) => unknown> = {
  exact: (value) => BigInt(value.toFixed()),
  nan: () => NaN,
  date: (value) => new Date(value),
  set: (items) => new Set(items),
};

/** `run` draws each row many times, and the slow ones would add up. */
const played = new Set<string>();

// Playwright would start a worker and a browser afresh after each row that fails. `expectations.ts` undoes this.
test.afterEach(() => {
  if (test.info().status === "failed") test.info().expectedStatus = "failed";
});

/** How the row's definition of a step slips. One that throws does so here. */
function slipOf(puppet: System, text: string) {
  const slip = puppet.row.definitions?.[text] ?? {};
  if (slip.raises === "assertion") expect("the row").toBe("otherwise");
  if (slip.raises) throw new ERRORS[slip.raises]("as the row says");
  return slip;
}

const clientOf = ({ row }: System) => (row.answers?.some((each: Data) => "lane" in each) ? current.lane : undefined);

export async function reset(): Promise<System> {
  return { row: {}, unheard: [], toCome: [], askedAt: 0 };
}

export async function listen(puppet: System, seconds: number) {
  await Promise.resolve();
  slipOf(puppet, "listen");
  const client = clientOf(puppet);
  const answer = puppet.unheard.find(({ lane }) => lane === client);
  if (!answer || seconds < (answer.if_given ?? 0)) return null;
  if (answer.repeats_for && Date.now() - puppet.askedAt < answer.repeats_for * 1000) return sleep(10, answer);
  if (answer.takes) await sleep(answer.takes * 1000);
  return puppet.unheard.splice(puppet.unheard.indexOf(answer), 1)[0];
}

export async function askAgain(puppet: System) {
  await Promise.resolve();
  slipOf(puppet, "ask again");
  const [answer, next] = puppet.toCome;
  if (answer && answer.lane === clientOf(puppet)) puppet.unheard.push(answer);
  if (next && Date.now() - puppet.askedAt >= (next.not_until ?? 0) * 1000) puppet.toCome.shift();
}

async function stimulate({ use_case, text }: Data, puppet: System, values: Data) {
  await Promise.resolve();
  const { told } = puppet.row;
  if (told) expect([current.lane, current.takes]).toEqual([told.lane ?? 0, told.takes ?? 0]);
  if (Object.keys(values).length) expect(values).toStrictEqual(puppet.row.sent);
  if (text === "asks") {
    if (played.has(use_case)) throw new Inconclusive("played already");
    played.add(use_case);
    puppet.row = cases[use_case];
    puppet.toCome.push(...(puppet.row.asked_again ?? []));
    if (puppet.row.asking_takes) await sleep(puppet.row.asking_takes * 1000);
  }
  puppet.unheard.push(...(puppet.row[text === "asks" ? "answers" : "answers_again"] ?? []));
  puppet.askedAt = Date.now();
  return slipOf(puppet, text).returns;
}

function recognise({ text }: Data, puppet: System, { says, values = {} }: Data) {
  const slip = slipOf(puppet, text);
  if (says === slip.also_knows) return true;
  if (says !== text) return false;
  if (slip.converts) {
    return Object.fromEntries(Object.keys(values).map((name) => [name, CONVERSIONS[slip.converts](values[name])]));
  }
  return "returns" in slip ? slip.returns : values;
}

for (const each of steps) {
  step(each.key, (puppet, given) => (each.actor === "System" ? recognise : stimulate)(each, puppet, given));
}
