// The page of `usecast edit`, used as an analyst would use it.
const assert = require("node:assert/strict");
const { execFileSync } = require("node:child_process");
const fs = require("node:fs");
const { after, before, test } = require("node:test");
const { USECAST, edit, launch } = require("./browser.cjs");

let browser;
before(async () => (browser = await launch()));
after(() => browser.close());

const scenario = (name, made, steps) =>
  test(name, async () => {
    const editor = await edit(browser, "shop", ...made);
    try {
      await steps(editor, () => fs.readFileSync(editor.file, "utf8"));
      assert.deepEqual(editor.faults, []);
    } finally {
      await editor.close();
    }
  });

scenario("a use case is built through the form alone", [], async ({ page, keys, settled, file }, saved) => {
  const starter = saved();
  const length = async () => (await settled(), Number(await page.textContent("#length")));
  const before = await length();
  await page.getByRole("button", { name: "New use case" }).click();
  await settled();
  await keys(["Pay"], "Enter", ["Buy the item"], "Enter", "Enter", "Enter", "Enter", "Control+a", ["pays by card"]);
  await keys("ArrowDown", "Control+a", ["confirms the order"], "ArrowUp", "Alt+x", ["changes their mind"]);
  await keys("ArrowDown", "Control+a", ["cancels"], "Enter", ["empties the cart"]);
  await page.getByRole("button", { name: "Session" }).click();
  await settled();
  await page.getByLabel("step text").last().focus();
  await keys("Control+Enter", "i", "Enter", "Alt+ArrowUp");
  // Each use now pays once, in two steps whichever way it goes.
  assert.ok(Math.abs((await length()) - before - 2) < 0.011);

  await page.getByRole("button", { name: "Pay" }).click();
  await settled();
  await page.getByLabel("abandon jump").focus();
  await page.locator("select:focus").selectOption("goto 1");
  // A change of mind now costs two steps and starts over: 2 / (1 - p) steps in all.
  assert.ok(Math.abs((await length()) - before - 2 / 0.95) < 0.011);
  const track = await page.getByRole("slider").boundingBox();
  await page.mouse.move(track.x + 25, track.y + track.height / 2);
  await page.mouse.down();
  await page.mouse.move(track.x + 0.7 * track.width, track.y + track.height / 2, { steps: 8 });
  await page.mouse.up();
  await settled();
  const dragged = parseFloat(await page.getByLabel("extension weight").inputValue()) / 100;
  assert.ok(dragged > 0.4 && Math.abs((await length()) - before - 2 / (1 - dragged)) < 0.011);
  await keys("Control+z");
  assert.equal(await page.getByLabel("extension weight").inputValue(), "5%");
  await page.getByLabel("extension weight").fill("20%");
  await settled();
  assert.equal(await page.textContent(".figure.branch"), "20%");

  await page.reload();
  await settled();
  assert.equal(saved(), starter);
  await keys("Control+s");
  const pay = `use case Pay
  goal: Buy the item

  1. User: pays by card
  2. System: confirms the order

  extension 1a 20%: changes their mind
    User: cancels
    System: empties the cart
    goto 1
end

session`;
  assert.equal(saved(), starter.replace("\nsession", `\n${pay}`).replace("  User: closes", "  do Pay\n  User: closes"));
  execFileSync(USECAST, ["check", "--deny-warnings", file]);
});

scenario("keys pressed before a new step has arrived go into that step", [], async ({ page, keys }, saved) => {
  await page.route("**/api", (route) => setTimeout(() => route.continue().catch(() => {}), 60));
  await page.getByLabel("step text").nth(3).focus();
  await page.keyboard.type("\nbuys it\nthanks the user");
  await keys("Shift", "Control+s");
  assert.ok(saved().includes("  4. System: shows the item\n  5. User: buys it\n  6. System: thanks the user\n"));
});

scenario("markup in a step stays text", [], async ({ page, settled }) => {
  const markup = `<script>window.ran = 1</script><img src="x" onerror="window.ran = 1">`;
  await page.getByLabel("step text").nth(2).fill(markup);
  for (const [tab, shows] of [
    ["Usage", true],
    ["Scenarios", true],
    ["Graph", false],
    ["Source", true],
  ]) {
    await page.getByRole("tab", { name: tab }).click();
    await settled();
    assert.equal((await page.textContent(tab === "Source" ? "#source" : "#panel")).includes(markup), shows, tab);
    if (tab === "Graph")
      assert.ok(await page.locator("#panel img").evaluate((image) => image.decode().then(() => image.width)));
  }
  assert.equal(await page.evaluate(() => window.ran), undefined);
  assert.equal(await page.locator('body script, img[src="x"]').count(), 0);
});

scenario(
  "an error shows at its field, and the source keeps in step",
  ["--example", "atm"],
  async ({ page, keys, settled }) => {
    await page.getByRole("tab", { name: "Source" }).click();
    await page.getByLabel("if condition").fill("tris < 3");
    await settled();
    assert.equal(await page.getAttribute('[aria-invalid="true"]', "aria-label"), "if condition");
    assert.match(await page.textContent(".troubles .error"), /did you mean `tries`/);
    const source = await page.inputValue("#text");
    assert.ok(source.includes("    if tris < 3\n"));
    await page.fill("#text", source.replace("tris < 3", "tries < 2"));
    await settled();
    assert.equal(await page.getByLabel("if condition").inputValue(), "tries < 2");
    assert.equal(await page.locator(".troubles .error").count(), 0);
    await page.getByLabel("step text").first().focus();
    await keys("End", [" {am"], "Enter");
    assert.ok((await page.inputValue("#text")).includes("inserts the card {amount from Amount}\n"));
    await page.getByLabel("goto jump").focus();
    const offered = await page
      .locator("select:focus option")
      .evaluateAll((options) => options.map(({ value }) => value));
    assert.deepEqual(offered, ["resume", "abandon", "return", "quit", "goto 1", "goto 2", "goto 3", "goto 4"]);
  },
);

scenario("a change on disk is never overwritten silently", [], async ({ page, keys, settled, file }, saved) => {
  await page.getByLabel("goal").fill("Mine");
  const theirs = saved().replace("Find an item", "Theirs");
  await settled();
  fs.writeFileSync(file, theirs);
  await keys("Control+s");
  assert.equal(saved(), theirs);
  await page.getByRole("button", { name: "Load it from disk" }).click();
  await settled();
  assert.equal(await page.getByLabel("goal").inputValue(), "Theirs");
  await keys("Control+z");
  assert.equal(await page.getByLabel("goal").inputValue(), "Mine");
  await keys("Control+s");
  assert.equal(saved(), theirs);
  await page.getByRole("button", { name: "Overwrite it with mine" }).click();
  await settled();
  assert.ok(saved().includes("goal: Mine"));
});

/** Keeps a tab from learning of changes by itself, as it does not between two polls. */
const deafen = (page) =>
  page.route("**/api", (route) => route.request().postDataJSON().ask === "poll" || route.continue().catch(() => {}));

const showsGoal = (page, goal) =>
  page.waitForFunction((goal) => document.querySelector('[aria-label="goal"]').value.startsWith(goal), goal);

/** Changes the goal on disk, and waits until a second tab has had the server take that in. */
async function changeBehind({ page, tab, file }, change = (text) => text) {
  const other = await tab();
  await deafen(page);
  // A poll that was already on its way could still bring the change. By the next one, it has been answered.
  await page.waitForRequest((request) => request.postDataJSON()?.ask === "poll");
  const theirs = change(fs.readFileSync(file, "utf8").replace("Find an item", "Theirs"));
  fs.writeFileSync(file, theirs);
  await showsGoal(other, "Theirs");
  return theirs;
}

for (const [choice, kept] of [
  ["Discard my text", false],
  ["Replace the change with my text", true],
])
  scenario(`source that was typed over a change on disk waits for "${choice}"`, [], async (editor, saved) => {
    const { page, keys, settled } = editor;
    const mine = `${saved()}// one two`;
    await page.getByRole("tab", { name: "Source" }).click();
    await page.focus("#text");
    const theirs = await changeBehind(editor);
    await keys("Control+End", ["// one"], [" two"], "Control+s");
    assert.equal(saved(), theirs);
    await page.getByLabel("goal").focus();
    await settled();
    assert.equal(await page.inputValue("#text"), mine);
    await page.getByRole("button", { name: choice }).click();
    await settled();
    await keys("Control+s");
    assert.deepEqual([saved(), await page.inputValue("#text")], kept ? [mine, mine] : [theirs, theirs]);
    assert.ok(await page.isHidden("#untaken"));
  });

scenario("what is typed into a row that moved elsewhere is set aside", [], async (editor, saved) => {
  const { page, keys } = editor;
  const field = page.getByLabel("step text").nth(1);
  const mine = `${await field.inputValue()} at once`;
  await field.focus();
  const theirs = await changeBehind(editor, (text) => text.replace("  1. ", "  User: waits\n  1. "));
  await keys("End", [" at"], [" once"], "Control+s");
  assert.equal(saved(), theirs);
  assert.equal(await page.getByLabel("Not taken").inputValue(), mine);
});

scenario("keys that are pressed while a change arrives do not undo it", [], async (editor, saved) => {
  const { page, keys } = editor;
  await page.getByLabel("goal").focus();
  const theirs = await changeBehind(editor);
  let hold;
  const asked = new Promise((done) => (hold = done));
  await page.route("**/api", (route) =>
    route.request().postDataJSON().ask === "view" ? hold(route) : route.fallback(),
  );
  await page.locator('#tree [aria-current="page"]').dispatchEvent("click");
  const view = await asked;
  await page.keyboard.type("now");
  await view.continue();
  await keys("Shift", "Control+s");
  assert.equal(saved(), theirs);
  assert.match(await page.getByLabel("Not taken").inputValue(), /Find an item/);
});

scenario("one tab does not undo what it has not seen of another", [], async ({ page, keys, tab }, saved) => {
  const other = await tab();
  await page.getByLabel("goal").fill("Mine");
  await showsGoal(other, "Mine");
  await deafen(page);
  await other.getByLabel("step text").first().fill("types a word");
  await other.waitForSelector("body:not([data-busy])");
  await keys("Control+z", "Control+s");
  assert.ok(saved().includes("goal: Mine") && saved().includes("types a word"));
});

scenario("a device is modelled through the form alone", [], async ({ page, keys, settled, file }, saved) => {
  const open = async (name) => (await page.getByRole("button", { name, exact: true }).click(), settled());
  const add = async (field, line) => {
    await field.focus();
    await keys("Control+Enter");
    await page.locator("#popup").getByText(line).click();
    await settled();
  };
  const choose = async (label, value) => {
    await page.getByLabel(label).last().focus();
    await page.locator("select:focus").selectOption(value);
    await settled();
  };
  const fill = async (label, value) => (await page.getByLabel(label).fill(value), settled());
  assert.ok(await page.isHidden("#time"));
  await open("Session");
  await add(page.getByLabel("step text").first(), "Time in the field");
  await fill("takes values", "8h");
  await add(page.getByLabel("takes values"), "Time in a test");
  await fill("costs values", "1min");
  assert.equal(await page.textContent("#time"), "8h");
  assert.ok(await page.isVisible("#cost"));

  await page.getByRole("button", { name: "New interrupt" }).click();
  await settled();
  await keys(["Alarm"]);
  await choose("interrupts every", "every");
  await fill("interrupts weight", "4h");
  // It comes twice in 8h, on average.
  assert.equal(await page.textContent('[data-kind="interrupts"] .figure'), "2×");
  await add(page.getByLabel("interrupts weight"), "Priority of the interrupt");
  await fill("priority text", "3");
  await add(page.getByLabel("step text").last(), "Severity of its failure");
  await choose("severity name", "major");
  assert.match(await page.textContent("#panel"), /major66\.7%/);
  await choose("interrupts every", "");
  await add(page.getByLabel("priority text"), "Only during a use case");

  await open("Session");
  await add(page.getByLabel("step text").first(), "Lanes side by side");
  await add(page.getByLabel("do name").first(), "Included use case");
  await keys("Control+s");
  const alarm = `use case Alarm
  interrupts: 1%
  priority: 3
  during: Search

  1. User: does something
  2. System: responds
     severity major
end
`;
  const lanes = `  costs 1min\n  takes 8h\n  parallel\n${"    do Search\n".repeat(3)}  end\n  repeat\n`;
  assert.ok(saved().includes(alarm) && saved().includes(lanes), saved());
  execFileSync(USECAST, ["check", "--deny-warnings", file]);
  execFileSync(USECAST, ["fmt", "--check", file]);
});
