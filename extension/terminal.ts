import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import type { Host } from "./hosts/host.ts";
import type { OmpContext } from "./hosts/omp-types.ts";
import type {
	Choose,
	Events,
	LendTerminal,
	Paste,
	SendPrompt,
	SwitchSession,
	TerminalReturned,
} from "./protocol.gen.ts";
import type { PromptQueue } from "./queue/prompt-queue.ts";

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
const secondEnterMs = 600;
const enterKeys = ["\r", "\n", "\x1b[13u", "\x1b[13;1u"];
/** Unlike a terminal's replies and a key's release, these show that the user has seen the screen. "^" stands for Escape. */
const letterOrArrow = /^(?:[^^]|\^[[O][AB])/;
const compactionPollMs = 200;

/**
 * An empty widget is the one way to the screen that leaves the editor and any dialog alone. `take` is called when the
 * host builds it, which may be at once. Returns what removes the widget.
 */
export function askForScreen(ui: Pi.ExtensionContext["ui"], take: (screen: Screen) => void): () => void {
	ui.setWidget?.("pi-valet", (screen) => {
		take(screen as unknown as Screen);
		return { render: () => [], invalidate: () => {} };
	});
	return () => ui.setWidget?.("pi-valet", undefined);
}

/** A widget's factory is given the screen. */
export function screenOf({ mode, ui }: Pi.ExtensionContext): Promise<Screen | undefined> {
	if (mode !== "tui" || !ui.setWidget) return Promise.resolve(undefined);
	let remove: (() => void) | undefined;
	return new Promise<Screen | undefined>((resolve) => {
		setTimeout(() => resolve(undefined), longestDrawMs).unref();
		remove = askForScreen(ui, resolve);
	}).finally(() => remove?.());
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

	/** The picker stays, or the keys that are meant for it would become a prompt. */
	close(): void {
		this.list?.abort();
	}

	async choose({ id, title, options, ifTyping }: Choose): Promise<void> {
		const { ui } = this.host.ctx;
		this.list?.abort();
		if (!options) return;
		if (ifTyping && ui.getEditorText?.().trim()) return ui.notify(ifTyping, "info");
		this.ignoreSecondEnter();
		this.list = new AbortController();
		const removeKeys = this.host.addNumberKeys?.(options);
		const chosen = await ui.select(title, options, { signal: this.list.signal }).finally(removeKeys);
		if (chosen && !this.host.ctx.isIdle()) this.ignoreSecondEnter();
		this.answer("Chosen", { id, index: options.indexOf(chosen ?? "") });
	}

	/** An Enter that is pressed twice would answer the next dialog, which may be the agent's request for an approval. */
	private ignoreSecondEnter(): void {
		let hasTyped = false;
		const remove = this.host.ctx.ui.onTerminalInput?.((key) => {
			if (enterKeys.includes(key)) return { consume: !hasTyped };
			hasTyped ||= letterOrArrow.test(key.replace("\x1b", "^"));
			return undefined;
		});
		if (remove) setTimeout(remove, secondEnterMs).unref();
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
		if (end.lent && !this.host.ctx.isIdle()) this.ignoreSecondEnter();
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

	/** Pi refuses a prompt while it compacts. */
	async sendPrompt({ text }: SendPrompt): Promise<void> {
		const { pi, ctx, queue } = this.host;
		while (queue?.session?.isCompacting) await sleep(compactionPollMs);
		pi.sendUserMessage(text, ctx.isIdle() ? undefined : { deliverAs: "followUp" });
	}

	/** Once the session is switched, its engine no longer listens. */
	async switchSession(order: SwitchSession, prompts: PromptQueue): Promise<void> {
		const { ctx, queue } = this.host;
		const hasJobs = (ctx as OmpContext).getAsyncJobSnapshot?.()?.running.length;
		// A host that does not tell of its `!` commands may be running one.
		const busy = !order.mayAbort && Boolean(!ctx.isIdle() || hasJobs || queue?.session?.isBashRunning !== false);
		if (!busy) {
			prompts.emptyIntoEditor();
			await this.host.switchSession(order);
		}
		this.answer("NotSwitched", { busy });
	}
}
