import { setTimeout as sleep } from "node:timers/promises";
import { backwards } from "./entries.ts";
import type { Host } from "./hosts/host.ts";
import type { SessionFile } from "./session-file.ts";

/** OMP delays its entries for a moment while it rewrites its file. */
const lateWritePolls = 10;
const lateWritePollMs = 100;

/** Stops a retried turn that the host fails to save, as its work would be lost, and then be done again. */
export class SaveWatch {
	private readonly host: Host;
	private readonly file: SessionFile;
	private readonly report: (cause: string) => void;
	private unhook?: () => void;
	/** The last message that was found in the file. */
	private found?: string;

	constructor(host: Host, file: SessionFile, report: (cause: string) => void) {
		this.host = host;
		this.file = file;
		this.report = report;
	}

	start(): void {
		this.found = undefined;
		this.unhook ??= this.host.onSaveFailure((error) => this.failed((error as Error)?.message ?? String(error)));
	}

	stop(): void {
		this.unhook = void this.unhook?.();
	}

	/** Whether the file lacks the turn's last message. No host notices if the file was replaced or deleted. */
	isBehind(): boolean {
		const tree = this.host.ctx.sessionManager;
		if (!this.unhook || !tree.getSessionFile()) return false;
		if (this.found && tree.getEntry(this.found) && !this.file.has(this.found)) {
			this.failed("the session's file was deleted or replaced");
			return false;
		}
		for (const { id, type } of backwards(tree)) {
			if (type !== "message") continue;
			if (!this.file.has(id)) return true;
			this.found = id;
			break;
		}
		return false;
	}

	async awaitWrite(): Promise<void> {
		for (let polls = 0; this.isBehind(); polls++) {
			if (polls === lateWritePolls) return this.failed("the session's file lacks its last message");
			await sleep(lateWritePollMs);
		}
	}

	private failed(cause: string): void {
		this.stop();
		this.report(cause);
		if (!this.host.ctx.isIdle()) this.host.ctx.abort();
	}
}
