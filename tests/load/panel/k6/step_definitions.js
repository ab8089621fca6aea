// The panel of ../panel.usage, behind the server at PANEL.

import http from "k6/http";
import { step } from "./usecast_runtime.js";

export const reset = () => ({ low: 0, mid: 0, high: 0, unheard: [] });
export const listen = (panel) => panel.unheard.shift();

function send(panel, levels) {
  const { low, mid, high } = Object.assign(panel, levels);
  panel.unheard.push(JSON.parse(http.get(`${__ENV.PANEL}/${low}/${mid}/${high}`).body));
}

step("Tune: User: dials {low}", send);
step("Tune: User: slides {mid} and {high}", send);
step("Tune: System: warns of {sum}", (_, said) => "sum" in said && said);
step("Tune: System: shows {low}", (_, said) => "low" in said && said);
