// Connects models/bookstore.usage to ../server.py, for k6. `-e SHOP=URL` gives its address.

import http from "k6/http";
import { step } from "./usecast_runtime.js";

/** @typedef {{name: string, unheard: object[]}} Visit With what the shop has said and nobody has heard yet. */

const SHOP = __ENV.SHOP || "http://127.0.0.1:8000";

/** @returns {Visit} */
export function reset() {
  return { name: crypto.randomUUID(), unheard: [] };
}

/**
 * The shop speaks only in its answers, so there is nothing to wait for.
 * @param {Visit} system
 */
export function listen(system) {
  return system.unheard.shift();
}

/** @param {string} action */
const post = (action, fixed = {}) => {
  return (/** @type {Visit} */ system, /** @type {object} */ values) => {
    const response = http.post(`${SHOP}/${action}`, JSON.stringify({ visit: system.name, ...fixed, ...values }));
    if (response.status !== 200) throw new Error(response.error || `/${action} answered ${response.status}`);
    system.unheard.push(...JSON.parse(String(response.body)));
  };
};

step("Search: Shopper: searches for {query}", post("search"));
step("Add to cart: Shopper: puts {copies} copies in the cart", post("add"));
step("Buy: Shopper: goes to the checkout", post("checkout"));
step("Sign in: Shopper: gives the right password", post("sign_in", { password: "open sesame" }));
step("Sign in: Shopper: gives a wrong password", post("sign_in", { password: "open barley" }));
step("Buy: Shopper: pays with {card}", post("pay"));
step("Buy: Payment provider: approves", post("charged", { approved: true }));
step("Buy: Payment provider: declines", post("charged", { approved: false }));

/**
 * A message has its values under the names that the model gives them.
 * @param {string} kind
 * @returns {(system: Visit, said: {says: string}) => object | false}
 */
const message = (kind) => (_, { says, ...values }) => says === kind && values;

step("Search: System: lists {hits} books", message("books"));
step("Search: System: suggests another spelling", message("spelling"));
step("Add to cart: System: shows {cart} in the cart", message("cart"));
step("Add to cart: System: says that only {stock} are left", message("too few"));
step("Sign in: System: asks for e-mail and password", message("sign in"));
step("Sign in: System: locks the account", message("locked"));
step("Buy: System: asks to charge {card}", message("charge"));
step("Buy: System: confirms order {number}", message("order"));
step("Buy: System: shows the cart with {cart} copies and asks for another card", message("declined"));
