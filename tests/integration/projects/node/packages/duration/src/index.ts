declare function require(name: "ms"): (text: string) => number;
const ms = require("ms");

// Wrong on purpose: the worker corrects the divisor.
export function seconds(text: string): number {
  return ms(text) / 100;
}
