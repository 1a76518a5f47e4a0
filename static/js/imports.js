// Reads the imports of AirScript that is being typed, and so need not be valid yet.

const STATEMENT = /^[ \t]*(?:from\s+([\w.]+)\s+)?import\b[ \t]*(\([^()]*\)|.*)/gm;
const ALIAS = /([\w.]+)(?:\s+as\s+(\w+))?/g;

// Each name that the text imports: its whole dotted `path`, what the code calls it, and its place in the text.
function importsIn(text) {
  // Blanked and not removed, so that places stay as they are.
  const code = text.replace(/#.*/g, (comment) => " ".repeat(comment.length));
  return [...code.matchAll(STATEMENT)].flatMap((statement) => {
    const [whole, module, names] = statement;
    const end = statement.index + whole.length;
    const aliases = [...names.matchAll(ALIAS)].map(({ 1: name, 2: alias, index }) => ({
      path: module ? `${module}.${name}` : name,
      calledAs: alias ?? name,
      at: end - names.length + index,
    }));
    if (names.startsWith("*")) aliases.push({ path: module ?? "", calledAs: "*", at: end });
    return aliases.map((each) => ({ ...each, start: statement.index, end }));
  });
}

// The module that a dotted name such as `parse` or `lib.crm` stands for, or null if nothing imports it.
export function moduleCalled(name, text) {
  const [first, ...rest] = name.split(".");
  const found = importsIn(text).findLast(({ calledAs }) => calledAs.split(".")[0] === first);
  if (!found) return name === "json" ? name : null;
  // `import urllib.parse` binds `urllib`.
  if (found.calledAs === found.path) return name;
  return [found.path, ...rest].join(".");
}

// The module whose names can follow this text, if it ends within an import. It is blank for a module's own name.
export function moduleBeingImported(before) {
  const dotted = /(?:^|\n)[ \t]*(?:from +|import +(?:[\w. ]+, *(?=\w))*)(?:([\w.]+)\.)?\w*$/.exec(before);
  if (dotted) return dotted[1] ?? "";
  const taken = /(?:^|\n)[ \t]*from +([\w.]+) +import +(?:\w*|[\w ,]*, *\w+|\((?:[\w\s,]*,)?\s*\w+)$/.exec(before);
  return taken?.[1] ?? null;
}

// The library that is imported at this place in the text, as `lib.crm`, or null.
export function libraryImportedAt(text, index) {
  const here = importsIn(text).filter(({ start, end }) => start <= index && index <= end);
  const nearest = here.findLast(({ at }) => at <= index) ?? here[0];
  return /^lib\.\w+/.exec(nearest?.path ?? "")?.[0] ?? null;
}
