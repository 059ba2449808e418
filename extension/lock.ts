import { randomUUID } from "node:crypto";
import { constants, mkdirSync, openSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { locks, stateFolder } from "./protocol.gen.ts";
import { oncePerProcess } from "./shared.ts";

export interface HostLock {
	name: string;
	descriptor: number;
}

/** libuv's flag for opening a file without sharing it, which is the lock on Windows. */
const exclusive = 0x10000000;

export function inStateFolder(name: string): string {
	return join(homedir(), ...(process.platform === "win32" ? stateFolder.windows : stateFolder.unix), name);
}

/**
 * A file that this process keeps open until it ends. The engine locks it, and others tell by that lock that the host
 * is alive. Where it cannot be made, the host is known by its process id.
 */
export function hostLock(): HostLock | undefined {
	return oncePerProcess("pi-valet.lock", openLock) ?? undefined;
}

/** Other versions share the result, and take only null for a failure. */
function openLock(): HostLock | null {
	const name = randomUUID();
	try {
		const folder = inStateFolder(locks.folder);
		mkdirSync(folder, { recursive: true, mode: 0o700 });
		const flags = constants.O_CREAT | constants.O_RDWR | (process.platform === "win32" ? exclusive : 0);
		return { name, descriptor: openSync(join(folder, name), flags, 0o600) };
	} catch {
		return null;
	}
}
