// The steps of browser.usage, in Gitea's pages. Each test has a member of its own, so tests can share one server.

import { randomUUID } from "node:crypto";
import { type Locator, type Page, errors, expect } from "@playwright/test";
import { type Rig, step } from "./usecast_steps.js";

export type System = { page: Page; member: string };
export type Said = Awaited<ReturnType<typeof read>>;

/** What Gitea says is a page that has loaded to its end, or a field that the form refuses. Each is heard once. */
const news = (page: Page) => page.locator(":is(.page-footer, input:user-invalid):not([data-heard])");
const markAsHeard = (page: Page) => news(page).evaluateAll((all) => all.forEach((each) => (each.dataset.heard = "")));

async function submit(button: Locator) {
  await markAsHeard(button.page());
  await button.click({ noWaitAfter: true });
}

export async function reset(rig: Rig): Promise<System> {
  const { GITEA_URL, GITEA_TOKEN, GITEA_PASSWORD: password = "" } = process.env;
  const page = await rig.newPage({ baseURL: GITEA_URL, locale: "en-US" });
  const member = `member-${randomUUID().slice(0, 13)}`;
  const made = await page.request.post("/api/v1/admin/users", {
    headers: { authorization: `token ${GITEA_TOKEN}` },
    data: { username: member, email: `${member}@example.com`, password, must_change_password: false },
  });
  // The matcher for responses would print the request, with its token.
  expect(made.status()).toBe(201);
  await page.request.post("/user/login", { form: { user_name: member, password } });
  return { page, member };
}

export async function listen({ page }: System, seconds: number): Promise<Said | null> {
  try {
    // The model sets no timers, and a page on a busy machine may need more than the usual patience.
    if (seconds) await news(page).first().waitFor({ state: "attached", timeout: Math.max(seconds, 20) * 1000 });
  } catch (error) {
    if (!(error instanceof errors.TimeoutError)) throw error;
  }
  if (!(await news(page).count())) return null;
  await markAsHeard(page);
  return read(page);
}

async function read(page: Page) {
  const text = async (selector: string) => (await page.locator(selector).allInnerTexts()).join(" ").trim();
  return {
    path: new URL(page.url()).pathname,
    problem: await text(".flash-error"),
    labels: await text(".repo-header .flex-item-trailing .label"),
    number: await text("#issue-title-display .index"),
    lacksTitle: (await page.locator("#issue_title:user-invalid").count()) > 0,
  };
}

async function createRepository({ page }: System, isPrivate: boolean) {
  await page.goto("/repo/create");
  await page.getByLabel("Repository Name").fill("notes");
  await page.locator("input[name=private]").setChecked(isPrivate);
  await submit(page.getByRole("button", { name: "Create Repository" }));
}

async function openIssue({ page, member }: System, title: string) {
  await page.goto(`/${member}/notes/issues/new`);
  await page.getByPlaceholder("Title").fill(title);
  await submit(page.getByRole("button", { name: "Create Issue" }));
}

step("Member: creates a public repository", (system) => createRepository(system, false));

step("Member: creates a private repository", (system) => createRepository(system, true));

step(
  "System: shows the repository, private {private}",
  ({ member }, { path, labels }) => path === `/${member}/notes` && { private: labels.includes("Private") },
);

step("Member: creates it again", (system) => createRepository(system, false));

step("System: says that it exists already", (_, { problem }) => problem === "The repository name is already used.");

step("Member: opens an issue called {title}", (system, { title }) => openIssue(system, title));

step("System: gives it the number {number}", (_, { number }) => /^#\d+$/.test(number) && { number: +number.slice(1) });

step("Member: opens an issue without a title", (system) => openIssue(system, ""));

step("System: refuses the issue", (_, { lacksTitle }) => lacksTitle);
