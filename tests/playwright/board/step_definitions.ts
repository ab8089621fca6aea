// Definitions for the board, which slip where its server says so.

import { type Page, expect } from "@playwright/test";
import { Inconclusive, type Rig, RigFault, step } from "./usecast_steps.js";

export type System = { page: Page; fault: string; isDue: boolean };
export type Said = string;

export async function reset(rig: Rig): Promise<System> {
  const page = await rig.newPage();
  const fault = await (await page.request.post("/reset")).text();
  if (fault === "rig") throw new RigFault("no power", 0);
  expect(fault).not.toBe("reset");
  await page.goto("/");
  return { page, fault, isDue: false };
}

export async function listen(system: System) {
  if (!system.isDue) return null;
  system.isDue = false;
  return system.page.getByRole("heading").innerText();
}

export async function askAgain(system: System) {
  await system.page.reload();
  system.isDue = true;
}

export const attachments = ({ page }: System) => ({ "address.txt": page.url() });

step("Member: posts {title}", async (system, { title }) => {
  console.log('{"ok": true}');
  expect.soft(system.fault).not.toBe("soft");
  if (system.fault === "inconclusive") throw new Inconclusive("the moon is full");
  if (system.fault === "throws") await system.page.getByRole("slider").click({ timeout: 50 });
  if (system.fault === "unawaited") void Promise.reject(new Error("nobody awaits this"));
  await system.page.getByLabel("Title").fill(title);
  await system.page.getByRole("button").click({ noWaitAfter: true });
  system.isDue = true;
});

step("System: confirms note {number}", (_, said) => said.startsWith("Note ") && { number: Number(said.slice(5)) });

step("Member: opens note {number}", async (system, { number }) => {
  await system.page.goto(`/notes/${number}`);
  system.isDue = true;
});

step("System: shows {title}", (_, said) => ({ title: said }));
