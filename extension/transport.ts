import { spawn } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { connect } from "node:net";
import type { Readable, Writable } from "node:stream";
import { fileURLToPath } from "node:url";

export interface Transport {
	input: Writable;
	output: Readable;
	/** What to call the engine in a message. */
	label: string;
	secret?: string;
	close(): void;
}

/** Left in a file by `pi-valet name` and `pi-valet resume`, which act as the engine of the host that they start. */
export interface Invitation {
	version: string;
	port: number;
	secret: string;
}

/** The file is removed once its host has connected, so a host that inherits the variable finds none. */
export function invitation(): Invitation | undefined {
	const path = process.env.PI_VALET_CONNECT;
	return path && existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined;
}

function findBinary(): string {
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

/** Reaches an engine, without keeping the host alive. `lost` may be called more than once. */
export function openTransport(lost: (error?: NodeJS.ErrnoException) => void): Transport {
	const invited = invitation();
	if (invited) {
		const socket = connect({ host: "127.0.0.1", port: invited.port, noDelay: true });
		socket.on("error", lost).on("close", () => lost());
		socket.unref();
		return { input: socket, output: socket, label: "pi-valet", secret: invited.secret, close: () => socket.destroy() };
	}
	const binary = findBinary();
	const child = spawn(binary, ["serve"], { stdio: ["pipe", "pipe", "ignore"], windowsHide: true });
	child.on("error", lost).on("exit", () => lost());
	// The exit event says why a write failed.
	child.stdin.on("error", () => {});
	for (const handle of [child, child.stdin, child.stdout]) (handle as { unref?(): void }).unref?.();
	const close = (): void => {
		child.kill("SIGKILL");
		child.stdin.destroy();
		child.stdout.destroy();
	};
	return { input: child.stdin, output: child.stdout, label: binary, close };
}
