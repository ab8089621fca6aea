// The till of ../till.usage. It gives a voucher in every fourth sale, and TILL=wrong makes it mix two prices up.

import { step } from "./usecast_runtime.js";

let sales = 0;

export const reset = () => ({ unheard: [], prices: [], code: "it's ${é}" });
export const listen = (till) => till.unheard.shift();

function expect(truth) {
  if (!truth) throw new Error("the clerk did not follow the till");
}

step("Open: Clerk: opens the till", (till) => void till.unheard.push(["beeps", {}], ["issues", { code: till.code }]));
step("Open: Clerk: types {code}", (till, { code }) => expect(code === till.code));
step("Sell: Clerk: scans {price}", (till, { price }) => {
  if (till.prices.push(price) < 2) return;
  till.unheard.push(["shows", { first: till.prices[Number(__ENV.TILL === "wrong")], total: till.prices[0] + price }]);
  till.voucher = sales++ % 4 === 0;
  if (till.voucher) till.unheard.push(["gives", {}]);
});
step("Sell: Clerk: says thanks", (till) => expect(till.voucher));
step("Sell: Clerk: closes the till", (till) => expect(!till.voucher));

for (const key of [
  "unasked: System: beeps",
  "Open: System: issues {code}",
  "Sell: System: shows {first} and {total}",
  "Sell: System: gives a voucher",
]) {
  step(key, (_, [verb, values]) => verb === key.split(" ")[2] && values);
}
