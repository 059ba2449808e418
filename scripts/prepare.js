// Builds the binary when Pi installs this repository from a git URL. It is `make build` for machines without make.
import { spawnSync } from "node:child_process";

const { error, status } = spawnSync("go", ["build", "-trimpath", "-ldflags=-s -w", "-o", "bin/", "./cmd/pi-valet"], {
	env: { ...process.env, CGO_ENABLED: "0" },
	stdio: "inherit",
});
if (error) {
	console.error(
		`pi-valet needs Go to install from git, and cannot run \`go\` (${error.message}).\n` +
			"Install Go from https://go.dev/dl/, put it on your PATH, and try again.",
	);
}
process.exit(status ?? 1);
