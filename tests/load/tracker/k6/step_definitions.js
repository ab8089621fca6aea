// The tracker of ../tracker.usage, behind the server at TRACKER.

import http from "k6/http";
import { step } from "./usecast_runtime.js";

function send(member, action, values = {}) {
  const answer = http.post(`${__ENV.TRACKER}/${action}`, JSON.stringify({ project: member.project, ...values }));
  if (answer.status !== 200) throw new Error(`${action} answered ${answer.status}`);
  member.unheard = answer.json();
}

export function reset() {
  const member = {};
  send(member, "start");
  return { project: member.unheard.project, unheard: null };
}

export function listen(member) {
  const said = member.unheard;
  member.unheard = null;
  return said;
}

export const askAgain = (member) => send(member, "search");

step("Member: submits {title}", (member, values) => send(member, "submit", values));
step("Member: closes {number}", (member, values) => send(member, "close", values));
step("Member: deletes {number}", (member, values) => send(member, "close", values));
step("Member: searches", askAgain);
step("Member: picks {issue}", () => {});
step("Member: labels {number} as {label}", () => {});
step("System: shows the issue as {number}", (_, said) => "number" in said && said);
step("System: confirms {title}", (_, said) => "title" in said && said);
step("System: lists {titles}", (_, said) => "titles" in said && said);
