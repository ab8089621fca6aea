// A board of notes. Each reset takes the next of the faults in FAULTS, and tells the step definitions of it.

import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

const FORM = '<form method="post" action="/notes"><input name="title" aria-label="Title"><button>Post</button></form>';
const faults = (process.env.FAULTS ?? "").split(",");
const notes = [];
let fault = "";

async function answer(request, response) {
  if (request.url === "/reset") return (fault = faults.shift() ?? "");
  if (request.url === "/notes") {
    const title = new URLSearchParams(await text(request)).get("title");
    response.setHeader("set-cookie", "has-posted=1");
    if (fault === "slow") await sleep(5300);
    return `<h1>Note ${notes.push({ title, isReady: false })}</h1>`;
  }
  const note = notes[Number(request.url.split("/")[2]) - 1];
  if (!note) return request.headers.cookie ? "<h1>You have been here before</h1>" : FORM;
  const title = note.isReady && fault !== "lost" ? note.title.replaceAll("<", "&lt;") : "Wait";
  note.isReady = true;
  return `<h1>${title}</h1><script>console.warn("the note is read")</script>`;
}

createServer(async (request, response) => {
  response.setHeader("content-type", "text/html");
  response.end(await answer(request, response));
}).listen(Number(process.env.PORT), "127.0.0.1");
