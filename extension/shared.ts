import type { Link } from "./link.ts";
import type { Parent } from "./protocol.gen.ts";

/** What other copies of the extension, of any version, may ask of the one that owns the process's session. */
export interface Owner {
	session?: {
		command(name: string, args: string): Promise<void>;
		showNewestWork?(notice: string): Promise<void>;
		/** The session's identity, if its subagents are to wait for a quota. */
		asParent?(): Parent | undefined;
		subagentHasNews?(): void;
		fault?(where: string, error: unknown): void;
	};
	sessionManager?: object;
	release(): void;
}

/** What every copy of the extension in a process shares. Other versions read it too: only add to it. */
export interface Shared {
	owner?: Owner;
	link?: Link;
	/** The last failure that the user was told of. */
	warned?: string;
	/** The copy that has registered the command-line flag and the key. A second one would be a conflict. */
	flagOwner?: string;
	/** Is set once subagents' requests are held. It has what undoes that, for each object of the host's that is wrapped. */
	unwrapRequests?: WeakMap<object, () => void>;
	/** The session that started this process, as it was at the start. */
	parent?: { value: string | undefined };
}

const globals = globalThis as unknown as Record<symbol, Shared | undefined>;
const key = Symbol.for("pi-valet");

export function shared(): Shared {
	globals[key] ??= {};
	return globals[key];
}
