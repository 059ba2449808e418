import { type SpawnOptions, spawn, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import type { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";
import { hostLock } from "./lock.ts";
import { locks } from "./protocol.gen.ts";

export interface Transport {
	input: Writable;
	output: Readable;
	/** What to call the engine in a message. */
	label: string;
	secret?: string;
	/** The end of what the engine wrote to its standard error. */
	lastWords(): string;
	close(): void;
}

/** Left in a file by `pi-valet name` and `pi-valet resume`, which act as the engine of the host that they start. */
export interface Invitation {
	version: string;
	binary: string;
	port: number;
	secret: string;
}

/** The file is removed once its host has connected, so a host that inherits the variable finds none. */
export function invitation(): Invitation | undefined {
	const path = process.env.PI_VALET_CONNECT;
	return path && existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

const keptStderr = 4000;
/** A headless host has no binary beside its extension, but its subagents need one. */
const invitedBy = Symbol.for("pi-valet.binary");
const globals = globalThis as unknown as Record<symbol, string | undefined>;

export function wasInvited(): boolean {
	return globals[invitedBy] !== undefined;
}

function findBinary(): string {
	if (globals[invitedBy]) return globals[invitedBy];
	if (process.env.PI_VALET_BIN) return process.env.PI_VALET_BIN;
	const binary = `bin/pi-valet${process.platform === "win32" ? ".exe" : ""}`;
	const beside = fileURLToPath(new URL(`../${binary}`, import.meta.url));
	if (existsSync(beside)) return beside;
	try {
		return createRequire(import.meta.url).resolve(`pi-valet-${process.platform}-${process.arch}/${binary}`);
	} catch {
		return beside;
	}
}

/** Options that pass the host's lock file to the binary, which locks it as it starts. */
function withLock(stream: "pipe" | "ignore"): SpawnOptions {
	const lock = process.platform === "win32" ? undefined : hostLock();
	const env = { ...process.env, [locks.variable]: lock?.name };
	return { stdio: [stream, stream, stream, lock?.descriptor ?? "ignore"], env, windowsHide: true };
}

/** Reaches an engine, without keeping the host alive. `lost` may be called more than once. */
export function openTransport(lost: (error?: NodeJS.ErrnoException) => void): Transport {
	const invited = invitation();
	if (invited) {
		globals[invitedBy] = invited.binary;
		// With no input, this takes the lock and exits.
		spawnSync(invited.binary, ["serve"], withLock("ignore"));
		// Importing it would add a millisecond to every start of the host.
		const { connect }: typeof import("node:net") = createRequire(import.meta.url)("node:net");
		const socket = connect({ host: "127.0.0.1", port: invited.port, noDelay: true });
		socket.on("error", lost).on("close", () => lost());
		socket.unref();
		const close = (): void => void socket.destroy();
		return { input: socket, output: socket, label: "pi-valet", secret: invited.secret, lastWords: () => "", close };
	}
	const binary = findBinary();
	// On Windows, Node kills a child as the host exits, unless it is detached. The engine still has work to do then.
	const child = spawn(binary, ["serve"], { ...withLock("pipe"), detached: process.platform === "win32" });
	const [input, output, errors] = [child.stdin as Writable, child.stdout as Readable, child.stderr as Readable];
	let lastWords = "";
	errors.setEncoding("utf8").on("data", (chunk: string) => {
		lastWords = (lastWords + chunk).slice(-keptStderr);
	});
	child.on("error", lost).on("exit", (code, signal) => {
		// The last of its standard error may still be on its way.
		setTimeout(() => {
			lastWords += `\n${signal ?? `exit status ${code}`}`;
			lost();
		}, 20).unref();
	});
	// The exit event says why a write failed.
	input.on("error", () => {});
	for (const handle of [child, input, output, errors]) (handle as { unref?(): void }).unref?.();
	const close = (): void => {
		child.kill("SIGKILL");
		for (const stream of [input, output, errors]) stream.destroy();
	};
	return { input, output, label: binary, lastWords: () => lastWords.trim(), close };
}
