#!/usr/bin/env node
// The `pi-valet` command of the npm package: it runs the binary from this platform's package.
import { spawn } from "node:child_process";
import { createRequire } from "node:module";
import { constants } from "node:os";
import { isatty } from "node:tty";

/** @type {(message: string) => never} */
function fail(message) {
	console.error(`pi-valet: ${message}`);
	process.exit(1);
}

/** @returns {string} */
function findBinary() {
	const name = `pi-valet-${process.platform}-${process.arch}`;
	try {
		return createRequire(import.meta.url).resolve(`${name}/bin/pi-valet${process.platform === "win32" ? ".exe" : ""}`);
	} catch {
		return fail(
			`the package ${name} is missing. Install pi-valet again with its optional dependencies, or from source.`,
		);
	}
}

const binary = findBinary();
// A terminal sends these to the binary too, and a second one would count as a second key press.
const fromKeys = [0, 1, 2].some(isatty) ? ["SIGINT", "SIGQUIT"] : [];
for (const signal of /** @type {const} */ (["SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP"])) {
	process.on(signal, () => fromKeys.includes(signal) || child.kill(signal));
}

const child = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
child.on("error", (error) => fail(`cannot start its binary (${error.message}). Install pi-valet again.`));
child.on("exit", (code, signal) => {
	if (!signal) process.exit(code);
	// Node ignores SIGPIPE, and then ends with the code that a shell would report.
	process.exitCode = 128 + constants.signals[signal];
	process.removeAllListeners(signal);
	process.kill(process.pid, signal);
});
