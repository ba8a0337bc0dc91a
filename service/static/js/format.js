// Numbers for people. They keep the API's decimal point, whatever the browser's language.

export const count = (number) => number.toLocaleString("en");

export const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export const signed = (number) => `${number < 0 ? "−" : "+"}${Math.abs(number).toFixed(2)}`;

/** A share, which reads as none or all only if it is. */
export function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return `${(100 * share).toFixed(1)}%`;
}

/** A model is never certain, even where its probability has rounded to 0 or 1. */
export const probability = (share) => percent(Math.min(Math.max(share, 1e-9), 1 - 1e-9));

export const exactPercent = (share) => `${Number((100 * share).toPrecision(12))}%`;

/** An upper bound, rounded up so that it promises no more than was shown. */
export const bound = (share) => exactPercent(Math.ceil(Number((1000 * share).toPrecision(12))) / 1000);

/** A lower bound, rounded down. */
export const lowerBound = (share) => exactPercent(Math.floor(Number((1000 * share).toPrecision(12))) / 1000);

export const interval = ([low, high]) => `${lowerBound(low)} to ${bound(high)}`;
