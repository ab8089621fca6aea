// A system that gives the answers of a row, and definitions that slip where it says so.

import { sleep } from "k6";
import { Inconclusive, NotImplemented, current, step } from "./usecast_runtime.js";

/** @typedef {Record<string, any>} Data */
/** @typedef {{row: Data, unheard: Data[], toCome: Data[], askedAt: number}} Puppet */

/** @type {{cases: Data, steps: Data[]}} */
const { cases, steps } = JSON.parse(open("./puppet.json"));

/** @type {Record<string, new (message: string) => Error>} */
const ERRORS = { assertion: Error, exception: TypeError, inconclusive: Inconclusive, skeleton: NotImplemented };
/** @type {Record<string, (value: any) => unknown>} */
const CONVERSIONS = {
  exact: (value) => BigInt(value.toFixed()),
  nan: () => NaN,
  date: (value) => new Date(value),
  set: (items) => new Set(items),
};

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

/** @param {Puppet} puppet */
function clientOf({ row }) {
  return row.answers?.some((/** @type {Data} */ answer) => "lane" in answer) ? current.lane : undefined;
}

/** @returns {Puppet} */
export function reset() {
  return { row: {}, unheard: [], toCome: [], askedAt: 0 };
}

/**
 * @param {Puppet} puppet
 * @param {number} seconds
 */
export function listen(puppet, seconds) {
  slipOf(puppet, "listen");
  const client = clientOf(puppet);
  const answer = puppet.unheard.find(({ lane }) => lane === client);
  if (!answer || seconds < (answer.if_given ?? 0)) return null;
  if (answer.repeats_for && Date.now() - puppet.askedAt < answer.repeats_for * 1000) {
    sleep(0.01);
    return answer;
  }
  if (answer.takes) sleep(answer.takes);
  return puppet.unheard.splice(puppet.unheard.indexOf(answer), 1)[0];
}

/** @param {Puppet} puppet */
export function askAgain(puppet) {
  slipOf(puppet, "ask again");
  const [answer, next] = puppet.toCome;
  if (answer && answer.lane === clientOf(puppet)) puppet.unheard.push(answer);
  if (next && Date.now() - puppet.askedAt >= (next.not_until ?? 0) * 1000) puppet.toCome.shift();
}

/**
 * @param {Data} step
 * @param {Puppet} puppet
 * @param {Data} values
 */
function stimulate({ use_case, text }, puppet, values) {
  const { told } = puppet.row;
  if (told && (current.lane !== (told.lane ?? 0) || current.takes !== (told.takes ?? 0))) {
    throw new Error(`it was told the lane ${current.lane} and the time ${current.takes}`);
  }
  const sent = JSON.stringify(values);
  if (sent !== "{}" && sent !== JSON.stringify(puppet.row.sent)) throw new Error(`it was sent ${sent}`);
  if (text === "asks") {
    puppet.row = cases[use_case];
    puppet.toCome.push(...(puppet.row.asked_again ?? []));
    sleep(puppet.row.asking_takes ?? 0);
  }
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
  step(each.key, (puppet, given) => (each.actor === "System" ? recognise : stimulate)(each, puppet, given));
}
