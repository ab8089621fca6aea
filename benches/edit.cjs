// What an edit's new figures cost, against one `analyze` of the same model.
// Usage: node benches/edit.cjs BINARY
const { execFileSync, spawn } = require("node:child_process");
const { once } = require("node:events");
const http = require("node:http");
const path = require("node:path");
const readline = require("node:readline");

const [BINARY, MODEL, ROUNDS] = [process.argv[2], path.join(__dirname, "../models/bookstore.usage"), 200];

async function main() {
  const server = spawn(BINARY, ["edit", MODEL], { stdio: ["ignore", "pipe", "ignore"] });
  const [url] = await once(readline.createInterface(server.stdout), "line");
  const ask = async (message) => {
    const request = http.request(`${url}api`, { method: "POST", headers: { Origin: new URL(url).origin } });
    const [response] = await once(request.end(JSON.stringify({ page: "flow 3", ...message })), "response");
    return JSON.parse(Buffer.concat(await response.toArray()));
  };
  let view = await ask({ ask: "view" });
  const { at } = view.model.page.rows.find(({ handle }) => handle);
  // The edits are never saved.
  const drag = async (graph) => {
    view = await ask({
      ask: "edit",
      revision: view.revision,
      edit: { op: "drag", at, value: 1 + (view.revision % 50) },
    });
    const { figures } = await ask({ ask: "figures", question: { reliability: "99.9%", confidence: "95%", graph } });
    if (view.refused || !figures || (graph && !figures.graph.svg)) throw new Error("the edit gave no figures");
  };
  const jobs = {
    "usecast analyze": () => execFileSync(BINARY, ["analyze", MODEL]),
    "edit and figures": () => drag(null),
    "with the flow graph": () => drag("Sign in"),
  };
  const times = Object.values(jobs).map(() => []);
  try {
    for (let round = 0; round < ROUNDS; round++) {
      for (const [index, job] of Object.values(jobs).entries()) {
        const start = performance.now();
        await job();
        times[index].push(performance.now() - start);
      }
    }
  } finally {
    server.kill();
  }
  const medians = times.map((all) => all.sort((a, b) => a - b)[ROUNDS / 2]);
  Object.keys(jobs).forEach((name, index) => {
    console.log(
      `${name.padEnd(20)} ${medians[index].toFixed(1).padStart(6)} ms  ${(medians[index] / medians[0]).toFixed(2)}x`,
    );
  });
}

main();
