// A system that gives the answers of a row, and definitions that slip where it says so.

import { sleep } from "k6";
import { Inconclusive, NotImplemented, step } from "./usecast_runtime.js";

/** @typedef {Record<string, any>} Data */
/** @typedef {{row: Data, unheard: Data[], askedAt: number}} Puppet */

/** @type {{cases: Data, steps: Data[]}} */
const { cases, steps } = JSON.parse(open("./puppet.json"));

/** @type {Record<string, new (message: string) => Error>} */
const ERRORS = { assertion: Error, exception: TypeError, inconclusive: Inconclusive, skeleton: NotImplemented };
/** @type {Record<string, (value: number) => unknown>} */
const CONVERSIONS = { exact: BigInt, nan: () => NaN, date: (value) => new Date(value) };

/**
 * How the row's definition of a step slips. One that throws does so here.
 * @param {Puppet} puppet
 * @param {string} text
 */
function slipOf(puppet, text) {
  const slip = puppet.row.definitions?.[text] ?? {};
  if (slip.raises) throw new ERRORS[slip.raises]("as the row says");
  return slip;
}

/** @returns {Puppet} */
export function reset() {
  return { row: {}, unheard: [], askedAt: 0 };
}

/**
 * @param {Puppet} puppet
 * @param {number} seconds
 */
export function listen(puppet, seconds) {
  slipOf(puppet, "listen");
  const answer = puppet.unheard[0];
  if (!answer || seconds < (answer.if_given ?? 0)) return null;
  if (answer.repeats_for && Date.now() - puppet.askedAt < answer.repeats_for * 1000) {
    sleep(0.01);
    return answer;
  }
  if (answer.takes) sleep(answer.takes);
  return puppet.unheard.shift();
}

/**
 * @param {Data} step
 * @param {Puppet} puppet
 */
function stimulate({ use_case, text }, puppet) {
  puppet.row = cases[use_case];
  if (text === "asks") sleep(puppet.row.asking_takes ?? 0);
  puppet.unheard.push(...(puppet.row[text === "asks" ? "answers" : "answers_again"] ?? []));
  puppet.askedAt = Date.now();
  return slipOf(puppet, text).returns;
}

/**
 * @param {Data} step
 * @param {Puppet} puppet
 * @param {Data} said
 */
function recognise({ text }, puppet, { says, values = {} }) {
  const slip = slipOf(puppet, text);
  if (says === slip.also_knows) return true;
  if (says !== text) return false;
  if (slip.converts) {
    return Object.fromEntries(Object.keys(values).map((name) => [name, CONVERSIONS[slip.converts](values[name])]));
  }
  return "returns" in slip ? slip.returns : values;
}

for (const each of steps) {
  step(each.key, (puppet, said) => (each.actor === "System" ? recognise(each, puppet, said) : stimulate(each, puppet)));
}
