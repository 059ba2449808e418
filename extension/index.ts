// Under Bun, Pi 0.84 maps its packages for an extension only if the first file imports one.
import "@earendil-works/pi-ai";
import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import { Valet } from "./valet.ts";

/** Loads in Pi and in Oh My Pi (OMP). It starts nothing before a session does: OMP runs it during install too. */
export default async function (pi: ExtensionAPI): Promise<void> {
	// Only OMP hands an extension its own exports.
	const isOmp = (pi as { pi?: unknown }).pi !== undefined;
	const { attach } = isOmp ? await import("./hosts/omp.ts") : await import("./hosts/pi.ts");
	const valet = new Valet();
	valet.registerFlag(pi);
	attach(pi, valet);
}
