/** Loads in Pi and in Oh My Pi (OMP). It starts nothing before a session does: OMP runs it during install too. */
export default async function (pi: Pi.ExtensionAPI): Promise<void> {
	// Only OMP hands an extension its own exports.
	const isOmp = (pi as { pi?: unknown }).pi !== undefined;
	// OMP's loader inspects every file that an import names outright. This keeps Pi's side out of its sight.
	const piEntry: string = "./pi.ts";
	const { attach } = isOmp ? await import("./hosts/omp.ts") : await import(piEntry);
	attach(pi);
}
