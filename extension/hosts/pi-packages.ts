import { realpathSync } from "node:fs";

declare const Bun: { resolveSync(name: string, from: string): string };

/** Under Bun, Pi 0.84 leaves an extension's imports to Bun, which finds Pi's packages only beside Pi. */
function besidePi<T>(name: string): Promise<T> {
	return import(Bun.resolveSync(name, realpathSync(process.argv[1] ?? "")));
}

async function load<T>(name: string): Promise<T> {
	const importThroughPi: (name: string) => Promise<T> = Reflect.get(globalThis, Symbol.for("pi-valet.import"));
	return importThroughPi(name).catch((error) =>
		typeof Bun === "undefined" ? Promise.reject(error) : besidePi<T>(name),
	);
}

type Tui = typeof import("@earendil-works/pi-tui");

export const agent: Pi.Exports = await load("@earendil-works/pi-coding-agent");
export const tui: Tui = await load("@earendil-works/pi-tui");
export const loadAi = (): Promise<typeof import("@earendil-works/pi-ai")> => load("@earendil-works/pi-ai");
