// Lets one release of OMP start on the native addon of an older one, for scripts/fetch-tool.
// Each name that the bundle imports and the addon lacks becomes an empty function.
// Usage: node scripts/stub-omp-natives.js node_modules/@oh-my-pi
import { appendFileSync, readFileSync } from "node:fs";
import { join } from "node:path";

const packages = process.argv[2] ?? ".";
const bundle = readFileSync(join(packages, "pi-coding-agent/dist/cli.js"), "utf8");
const addonFile = join(packages, "pi-natives/native/index.js");
const addon = readFileSync(addonFile, "utf8");

const exported = new Set([...addon.matchAll(/export (?:const|function|class) (\w+)/g)].map((match) => match[1]));
const imported = [...bundle.matchAll(/import\s*\{([^}]*)\}\s*from\s*"@oh-my-pi\/pi-natives"/g)].flatMap(
	([, names = ""]) => names.split(",").map((clause) => clause.trim().split(" ")[0]),
);
const missing = [...new Set(imported)].filter((name) => !exported.has(name));

appendFileSync(addonFile, missing.map((name) => `\nexport function ${name}() {}`).join(""));
console.log(`Stubbed ${missing.join(", ")}`);
