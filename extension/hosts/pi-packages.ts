import { realpathSync } from "node:fs";
import { dirname } from "node:path";

declare const Bun: { resolveSync(name: string, from: string): string };

const agentPackage = "@earendil-works/pi-coding-agent";

const hostScript = (): string => realpathSync(process.argv[1] ?? "");
const besidePi = <T>(name: string): Promise<T> => import(Bun.resolveSync(name, hostScript()));

/** Under Bun, a Pi that is not bundled leaves an extension's imports to Bun, which would download another copy of Pi. */
function leavesImportsToBun(): boolean {
	try {
		return dirname(Bun.resolveSync(agentPackage, hostScript())) === dirname(hostScript());
	} catch {
		return false; // Pi is one executable.
	}
}

async function load<T>(name: string): Promise<T> {
	if (typeof Bun !== "undefined" && leavesImportsToBun()) return besidePi(name);
	const importThroughPi: (name: string) => Promise<T> = Reflect.get(globalThis, Symbol.for("pi-valet.import"));
	// A script that uses Pi's SDK under Bun has Pi's packages beside it too.
	return importThroughPi(name).catch((error) =>
		typeof Bun === "undefined" ? Promise.reject(error) : besidePi<T>(name),
	);
}

type Tui = typeof import("@earendil-works/pi-tui");

export const agent: Pi.Exports = await load(agentPackage);
export const tui: Tui = await load("@earendil-works/pi-tui");
export const loadAi = (): Promise<typeof import("@earendil-works/pi-ai")> => load("@earendil-works/pi-ai");
