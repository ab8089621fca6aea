// Step definitions: how the model's steps reach the real system. This file is yours; usecast never overwrites it.
//
// An actor's step does something to the system. A System step is given what `listen` heard, and reports whether
// it is that step, and with which values. The script judges and times. Any exception fails the execution.
// None may be async. k6 keeps a user's cookies from round to round, so give each round a `new http.CookieJar()`.

import { NotImplemented, step } from "./usecast_runtime.js";

/** Begins a round for one user, in the model's initial data. What this returns is passed on as `system`. */
export function reset() {
  throw new NotImplemented();
}

/** Returns the next thing that the system says, in any form, or null if it says nothing within `seconds`. */
export function listen(system, seconds) {
  throw new NotImplemented();
}

/** For a step with `eventually`: repeats the last query, so that `listen` has a fresh answer. */
export function askAgain(system) {}
