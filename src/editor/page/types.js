// What the server sends. It is worked out in form.rs, live.rs and session.rs of src/ide.

/**
 * @typedef {[file: number, row: number]} At
 * @typedef {[value: string, label: string]} Offer
 * @typedef {{name: string, value: string, among?: string[], words?: string[], optional?: boolean}} Field
 * @typedef {{value: number, max: number, param: string | null}} WeightHandle
 * @typedef {{at: At, shows: At | null, line: number, kind: string, depth: number, number?: string, section?: string,
 *   fields: Field[], adds: string[], comments?: string[], handle?: WeightHandle | null, moves?: [boolean, boolean]}} Row
 * @typedef {{key: string, rows: Row[], lists: Record<string, Offer[]>, declares: string[],
 *   templates: Record<string, {label: string, top: boolean}>, leads: Record<string, string>}} Page
 * @typedef {{title: string, profiles: string[], products: string[], page: Page, files: {name: string, text: string}[],
 *   flows: {key: string, name: string, session: boolean, interrupt: boolean}[],
 *   groups: {key: string, names: string[]}[]}} Model
 * @typedef {{at: At | null, page: string | null, field: string | null, line: number | null, error: boolean,
 *   message: string, notes: string[]}} Problem
 * @typedef {{model: Model, revision: number, saved: boolean, history: [boolean, boolean], focus: At | null,
 *   notice: string | null, refused: string | null, elsewhere: boolean, problems: Problem[], profile: string | null,
 *   product: string | null}} View
 * @typedef {{at: At | null, branch: boolean, short: string, long: string}} Note
 * @typedef {{label: string, detail: string, part: number | null, interval: [number, number] | null, text: string,
 *   visits: string}} Bar
 * @typedef {{part: number, text: string, length: string, hidden: number,
 *   steps: {text: string, system: boolean, usual: boolean}[]}} Scenario
 * @typedef {{title: string, columns: {name: string, numeric: boolean}[], rows: {text: string}[][]}} Table
 * @typedef {{length: string, states: string | null, estimated: string | null, product: string | null,
 *   steps: Bar[], hidden: number, use_cases: Bar[], severities: Bar[], time: string | null,
 *   plan: {why?: string, tests: string, steps: string, time: string, claim: string, reach: Table},
 *   scenarios: {why?: string, mass: string, proven: boolean, all: Scenario[]},
 *   graph?: {why?: string, svg: string, name: string, notes: string[]}}} Figures
 * @typedef {{ask: string, edit?: {op: string} & Record<string, unknown>} & Record<string, unknown>} Message
 * @typedef {{revision: number, cancelled?: boolean, figures: Figures | null, problems: Problem[], notes: Note[]}} Answer
 */

export {};
