// Step definitions: how the model's steps reach the real system. This file is yours; usecast never overwrites it.
//
// An actor's step does something in the browser. `listen` reads the page. A System step is given what it read, and
// reports whether that is this step, and with which values. The runtime compares the values and watches the timers.

import type { Page } from "@playwright/test";
import { NotImplemented, type Rig, step } from "./usecast_steps.js";

/** What `reset` gives, and the others get. */
export interface System {
  page: Page;
}

/** What `listen` gives, and the System steps get. */
export type Said = string;

/** Puts the system in its initial state. `await rig.newPage()` opens a page with cookies of its own. */
export async function reset(rig: Rig): Promise<System> {
  throw new NotImplemented();
}

/** Returns the next thing that the system says, once, or null if it says nothing within `seconds`. That may be 0. */
export async function listen(system: System, seconds: number): Promise<Said | null> {
  throw new NotImplemented();
}

/** For a step with `eventually`: repeats the last query, so that `listen` has a fresh answer. */
export async function askAgain(system: System): Promise<void> {}
