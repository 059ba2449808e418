// A separate extension, by which `pi-valet doctor`, `install` and `uninstall` ask a host what it is set to load.
// It asks the host's own resolver, so no other extension runs. It answers as it is loaded, which OMP does even without a login.
import { writeFileSync } from "node:fs";

/** An extension's script. Of one that came in a package, Pi also tells the package's source and folder. */
interface Entry {
	script: string;
	source?: string;
	folder?: string;
}

interface OmpExports {
	Settings: { loadReadOnly(options: { cwd: string }): Promise<object> };
	discoverSessionExtensionPaths(options: object, cwd: string, settings: object): Promise<string[]>;
}

async function ompEntries(omp: OmpExports, cwd: string): Promise<Entry[]> {
	const scripts = await omp.discoverSessionExtensionPaths({}, cwd, await omp.Settings.loadReadOnly({ cwd }));
	return scripts.map((script) => ({ script }));
}

// As in index.ts, this is out of the sight of OMP's loader.
const piPackages: string = "./hosts/pi-packages.ts";

async function piEntries(cwd: string): Promise<Entry[]> {
	Reflect.set(globalThis, Symbol.for("pi-valet.import"), (name: string) => import(name));
	const { agent }: { agent: Pi.Exports } = await import(piPackages);
	const agentDir = agent.getAgentDir();
	const settingsManager = agent.SettingsManager.create(cwd, agentDir);
	// Pi runs this command to look for a missing package, and a project must not choose it.
	settingsManager.getNpmCommand = () => settingsManager.getGlobalSettings().npmCommand;
	const packages = new agent.DefaultPackageManager({ cwd, agentDir, settingsManager });
	const { extensions } = await packages.resolve(async () => "skip");
	return extensions
		.filter(({ enabled }) => enabled)
		.map(({ path: script, metadata: { origin, source, baseDir } }) =>
			origin === "package" ? { script, source, folder: baseDir } : { script },
		);
}

/** The host runs in an empty folder, where it finds only the user's own extensions. The answer goes there too. */
export default async function ({ pi: omp }: { pi?: OmpExports }): Promise<void> {
	const entriesIn = (cwd: string): Promise<Entry[]> => (omp ? ompEntries(omp, cwd) : piEntries(cwd));
	const user = await entriesIn(process.cwd());
	const project = await entriesIn(process.env.PI_VALET_PROJECT || process.cwd());
	writeFileSync("inventory.json", JSON.stringify({ user, project }));
}
