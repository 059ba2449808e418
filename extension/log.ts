import { appendFileSync } from "node:fs";

/** Writes to the engine's log what no engine is there to write. */
export function log(message: string, details: Record<string, string>): void {
	const path = process.env.PI_VALET_LOG;
	const line = { time: new Date().toISOString(), level: "ERROR", msg: message, pid: process.pid, ...details };
	try {
		if (path) appendFileSync(path, `${JSON.stringify(line)}\n`, { mode: 0o600 });
	} catch {
		// The engine warns of a log that cannot be written.
	}
}

/** Another program's words, fit for one line of a notice. */
export function oneLine(text: string): string {
	return text.replace(/[\p{Cc}\p{Cf}\s]+/gu, " ").trim();
}
