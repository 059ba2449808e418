import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Host } from "./hosts/host.ts";
import type { Choose, Events, LendTerminal, Paste, SwitchSession, TerminalReturned } from "./protocol.gen.ts";

/** What a host hands to a widget. Newer releases of OMP have only `suspend`, and the others only the rest. */
export interface Screen {
	mode?: string;
	suspend?<T>(work: () => Promise<T>): Promise<T>;
	stop?(options: { preserveScreen: boolean }): void;
	start?(): void;
	requestRender(force: boolean): void;
	getFocused?(): unknown;
}

/** Newer releases of OMP build a widget only as they draw it. */
const longestDrawMs = 500;

/** An empty widget is the one way to the screen that leaves the editor and any dialog alone. */
export function screenOf({ mode, ui }: Pi.ExtensionContext): Promise<Screen | undefined> {
	if (mode !== "tui" || !ui.setWidget) return Promise.resolve(undefined);
	return new Promise<Screen | undefined>((resolve) => {
		setTimeout(() => resolve(undefined), longestDrawMs).unref();
		ui.setWidget("pi-valet", (screen) => {
			resolve(screen as unknown as Screen);
			return { render: () => [], invalidate: () => {} };
		});
	}).finally(() => ui.setWidget("pi-valet", undefined));
}

/** Performs what takes the user's time: a list, the picker, and a switch to another session. */
export class Terminal {
	private readonly host: Host;
	private readonly answer: <M extends keyof Events>(method: M, params: Events[M]) => void;
	private list?: AbortController;
	private endProgram?: () => void;

	constructor(host: Host, answer: Terminal["answer"]) {
		this.host = host;
		this.answer = answer;
	}

	close(): void {
		this.list?.abort();
		this.endProgram?.();
	}

	async choose({ id, title, options }: Choose): Promise<void> {
		this.list?.abort();
		if (!options) return;
		this.list = new AbortController();
		const removeKeys = this.host.addNumberKeys?.(options);
		const chosen = await this.host.ctx.ui.select(title, options, { signal: this.list.signal }).finally(removeKeys);
		this.answer("Chosen", { id, index: options.indexOf(chosen ?? "") });
	}

	async lend({ command }: LendTerminal): Promise<void> {
		const screen = await screenOf(this.host.ctx);
		// The key was pressed twice.
		if (this.endProgram) return;
		let end: TerminalReturned = { lent: false, stderr: "" };
		if (screen?.suspend) end = await screen.suspend(() => this.run(command));
		else if (screen?.stop && screen.start) {
			screen.stop({ preserveScreen: screen.mode === "fullscreen" });
			end = await this.run(command);
			screen.start();
			screen.requestRender(true);
		}
		this.answer("TerminalReturned", end);
	}

	/** Never rejects, as the host must get its terminal back. */
	private run([program = "", ...args]: string[]): Promise<TerminalReturned> {
		const { cwd } = this.host.ctx;
		return new Promise<TerminalReturned>((resolve) => {
			const child = spawn(program, args, {
				cwd: existsSync(cwd) ? cwd : undefined,
				stdio: ["inherit", "inherit", "pipe"],
			});
			let stderr = "";
			this.endProgram = () => void child.kill();
			process.once("exit", this.endProgram);
			child.stderr.setEncoding("utf8").on("data", (chunk: string) => {
				stderr += chunk;
			});
			child.on("error", (error) => resolve({ lent: true, stderr: error.message, failed: true }));
			child.on("close", (code, signal) => resolve({ lent: true, stderr: stderr || `${signal}`, failed: code !== 0 }));
		})
			.catch((error) => ({ lent: true, stderr: String(error), failed: true }))
			.finally(() => {
				if (this.endProgram) process.off("exit", this.endProgram);
				this.endProgram = undefined;
			});
	}

	/** Pi does not draw a paste by itself. */
	async paste({ text }: Paste): Promise<void> {
		const { ui } = this.host.ctx;
		ui.pasteToEditor(/\S$/.test(ui.getEditorText?.() ?? "") ? ` ${text}` : text);
		(await screenOf(this.host.ctx))?.requestRender(false);
	}

	/** Once the session is switched, its engine no longer listens. */
	async switchSession(order: SwitchSession): Promise<void> {
		const busy = !order.mayAbort && !this.host.ctx.isIdle();
		if (!busy) await this.host.switchSession(order);
		this.answer("NotSwitched", { busy });
	}
}
