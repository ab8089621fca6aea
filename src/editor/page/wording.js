// What the form calls things, in an analyst's words.

/** The word before a field, by `kind.field` or by field. @type {Record<string, string>} */
export const BEFORE = {
  guard: "when",
  value: "=",
  initial: "starts as",
  type: "is",
  class: "design class",
  source: "from",
  "else.condition": "if",
  takes: "takes",
  inputs: "with",
  target: "as",
  "input.initial": "by default",
  "pool entry.values": "values",
  "class.values": "objects",
  "variation.values": "of",
  "product.values": "has",
};

/** What an empty field shows. @type {Record<string, string>} */
export const HINTS = {
  goal: "What the actor wants",
  trigger: "What starts it",
  precondition: "A condition on the data at its start",
  postcondition: "A condition on the data once its goal is met",
  weight: "the rest",
  "extension.weight": "weight",
  "interrupts.weight": "certain",
  "priority.text": "0",
  "takes.values": "40s, or hours * 1h",
  "costs.values": "2s",
  "profile.weight": "no share",
  guard: "always",
  title: "title",
  "extension.title": "What happens",
  "step.text": "does what?",
  initial: "no value",
  "input.initial": "must be given",
  inputs: "no inputs",
  target: "a name for it",
  "class.values": "a, b or up to 3",
  class: "none",
  source: "no document",
  takes: "1",
  "else.condition": "nothing more",
  type: "bool, 0..9, a | b, text, number, a pool or a class",
};

/** The order on screen, where it is not that of the text. @type {Record<string, string[]>} */
export const ORDERS = {
  extension: ["title", "after", "name", "weight", "guard"],
  requirement: ["name", "text", "source"],
};

/** @type {Record<string, string>} */
export const INTROS = {
  Actors: "The people and things that a test plays. System, the thing under test, is always there.",
  Requirements: "What must hold. A use case says where it covers each, and the figures say how often a use gets there.",
  Data: "Variables last from one use case to the next, and guards read them. Params are constants that profiles can change. A class has fixed objects, or up to so many that come and go.",
  Pools: "Test data. Each line is a class of values, with how often it is used. A step draws one with {x from Pool}.",
  Profiles: "Kinds of user, each with its own values for params. Those with a share make up the population.",
  "Product line": "The ways in which products differ, the rules between them, and the named products.",
  Workloads: "How to load the system with a use case, and the response times that it must keep.",
  Model: "The model's name, the files that it includes, and what the system may say unasked.",
};

/** @type {Record<string, string>} */
export const SECTIONS = { main: "Main scenario", extensions: "Extensions" };

/** @param {Record<string, string>} table @param {string} kind @param {string} field */
export const lookUp = (table, kind, field) => table[`${kind}.${field}`] ?? table[field] ?? "";
