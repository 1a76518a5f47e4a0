// Between the run panel's inputs, one for each argument, and the JSON text that they stand for.

// A whole number too long for JavaScript keeps its digits.
function exactly(key, value, context) {
  const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
  return isRounded ? JSON.rawJSON(context.source) : value;
}

function parsed(json) {
  try {
    return JSON.parse(json, exactly);
  } catch {
    return undefined;
  }
}

function typeOf(value) {
  if (Array.isArray(value)) return "array";
  if (value instanceof Object) return "object";
  return ["string", "boolean"].includes(typeof value) ? typeof value : "number";
}

// Whether text that reads as this JSON value is meant as one: 90210 is a string to "string or array".
function isMeantAsJson(value, input) {
  const types = input.dataset.types.replace("integer", "number").split(" ");
  return value === null || !types.includes("string") || types.includes(typeOf(value));
}

// Text that should be JSON and is not goes as a string, so that the run says what is wrong with it.
function jsonOf(input) {
  const { kind, blank } = input.dataset;
  if (input.value === "") return blank;
  const value = kind === "text" ? undefined : parsed(input.value);
  return value !== undefined && isMeantAsJson(value, input) ? input.value : JSON.stringify(input.value);
}

export function textOf(inputs) {
  const lines = inputs.filter(jsonOf).map((input) => `  ${JSON.stringify(input.dataset.argument)}: ${jsonOf(input)}`);
  return lines.length ? `{\n${lines.join(",\n")}\n}` : "{}";
}

// The arguments in a text by name, or null if it is no JSON object.
export function argumentsIn(text) {
  const values = parsed(text.trim() || "{}");
  return typeOf(values) === "object" ? new Map(Object.entries(values)) : null;
}

// What an input holds to stand for a value, or undefined if it is a list without that choice.
export function shownIn(input, value = null) {
  if (value === null) return "";
  if (input.dataset.kind === "text" && typeof value === "string") return value;
  const json = JSON.stringify(value);
  if (input.dataset.kind !== "choice") return json;
  return [...input.options].find((option) => JSON.stringify(parsed(option.value)) === json)?.value;
}
