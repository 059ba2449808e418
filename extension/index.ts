// OMP's loader inspects every file that an import names outright. This keeps Pi's side out of its sight.
const piEntry: string = "./hosts/pi.ts";
/** Kept, since Pi calls this copy again for a new session, by when an upgrade may have removed its files. */
let side: { attach(pi: Pi.ExtensionAPI): void } | undefined;

/** Loads in Pi and in Oh My Pi (OMP). It starts nothing before a session does: OMP runs it during install too. */
export default async function (pi: Pi.ExtensionAPI): Promise<void> {
	// Only OMP hands an extension its own exports.
	const isOmp = (pi as { pi?: unknown }).pi !== undefined;
	// Pi's loader alone finds Pi's packages, and it leaves the bundle to Node.
	if (!isOmp) Reflect.set(globalThis, Symbol.for("pi-valet.import"), (name: string) => import(name));
	side ??= isOmp ? await import("./hosts/omp.ts") : await import(piEntry);
	side?.attach(pi);
}
