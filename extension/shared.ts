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
	/** Is set once subagents' requests can wait. It has what undoes that, for each object of the host's that is wrapped. */
	unwrapRequests?: WeakMap<object, () => void>;
	/** The session that started this process, as it was at the start. */
	parent?: { value: string | undefined };
}

/** Returns a value that is made once in a process, however many copies of the extension it loads. */
export function oncePerProcess<T>(name: string, make: () => T): T {
	const globals = globalThis as unknown as Record<symbol, T>;
	const key = Symbol.for(name);
	if (!(key in globals)) globals[key] = make();
	return globals[key] as T;
}

export function shared(): Shared {
	return oncePerProcess("pi-valet", () => ({}));
}
