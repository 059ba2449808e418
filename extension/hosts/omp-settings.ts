import type { OmpSession } from "./omp-types.ts";

interface Registry {
	lookup?(id: string): { get(settings: object): unknown } | undefined;
}

/** Newer releases read settings through this module, and older ones have no such module. */
// @ts-expect-error Only OMP has this package.
const registry: Registry | undefined = await import("@oh-my-pi/pi-coding-agent/config/registry").catch(() => undefined);

/** Returns a setting's value, or its default. Undefined means that it cannot be read. */
export function readSetting(session: OmpSession | undefined, id: string): unknown {
	const settings = session?.settings;
	try {
		return settings?.get ? settings.get(id) : settings && registry?.lookup?.(id)?.get(settings);
	} catch {
		// The caller reports the setting as missing.
		return undefined;
	}
}

/** Returns the user's answers for single tools and for shell commands, which outrank the approval mode. */
export function approvalRules(session: OmpSession | undefined): Record<string, string> | undefined {
	const [tools, commands] = [readSetting(session, "tools.approval"), readSetting(session, "bash.patterns")];
	if (!tools) return undefined;
	// The first rule for a command counts.
	const ofCommands = Array.isArray(commands) ? commands.map((rule) => [`bash ${rule?.match}`, rule?.approval]) : [];
	const rules = [...Object.entries(tools), ...ofCommands.reverse()];
	return Object.fromEntries(rules.map(([subject, approval]) => [subject, String(approval).trim().toLowerCase()]));
}
