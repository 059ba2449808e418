import { writeSync } from "node:fs";
import { failIfSuccessful } from "./effector.ts";
import type { Host } from "./hosts/host.ts";
import { Link } from "./link.ts";
import { hostLock } from "./lock.ts";
import { log, oneLine } from "./log.ts";
import { type CommandSpec, type Parent, version, waitFlag } from "./protocol.gen.ts";
import { Session } from "./session.ts";
import { type Owner, shared } from "./shared.ts";
import { invitation } from "./transport.ts";

type Handler = (event: unknown, ctx: Pi.ExtensionContext) => unknown;

/** One loaded copy of the extension. The first to see a session start owns the process's engine; the others stand down. */
export class Valet implements Owner {
	/** Set only in the owner, and in a subagent while it waits. */
	session?: Session;
	/** Tells the owner's session from a later one without asking the host, which throws once a session is gone. */
	sessionManager?: object;
	/** Tells the copies that were loaded from one place from those of another. */
	readonly source: string = new URL(".", import.meta.url).href;
	private subagentLink?: Link;

	/** Returns the host's `on`, with every exception in a handler reported. */
	guardedOn(pi: Pi.ExtensionAPI): Pi.ExtensionAPI["on"] {
		const on = pi.on.bind(pi) as (event: string, handler: Handler) => unknown;
		const guarded = (name: string, handler: Handler): unknown =>
			on(name, (event, ctx) => {
				try {
					const result = handler(event, ctx);
					return result instanceof Promise ? result.catch((error) => this.fault(name, error, ctx)) : result;
				} catch (error) {
					return this.fault(name, error, ctx);
				}
			});
		return guarded as Pi.ExtensionAPI["on"];
	}

	/** For code that the host calls outside a handler, where a throw would reach the host itself. */
	attempt<T>(where: string, work: () => T): T | undefined {
		try {
			return work();
		} catch (error) {
			return this.fault(where, error);
		}
	}

	fault(where: string, error: unknown, ctx?: Pi.ExtensionContext): undefined {
		const session = this.subagentLink ? shared().owner?.session : (this.session ?? shared().owner?.session);
		if (session?.fault) return void session.fault(where, error);
		// With no session there is no engine to redact the message, but no token has been handled either.
		const warning = `pi-valet is off: ${oneLine(`${where}: ${error}`).slice(0, 300)}. Update pi-valet, and run \`pi-valet doctor\`.`;
		log(warning, {});
		if (shared().warned === warning) return;
		shared().warned = warning;
		if (ctx?.hasUI && ctx.mode === "tui") ctx.ui.notify(warning, "warning");
		else process.stderr.write(`${warning}\n`);
	}

	/** When two switches overlap, Pi starts two sessions and shuts neither down. The earlier one's copy must give way. */
	displaceOwnerLeftBehind(host: Host): void {
		const { owner } = shared();
		if (owner?.sessionManager !== host.ctx.sessionManager) owner?.release();
	}

	/** Takes the host's session, unless another copy has. */
	open(host: Host, parent?: Parent): void {
		const state = shared();
		if ((state.owner ?? this) !== this || (invitation()?.version ?? version) !== version) return;
		state.owner = this;
		this.sessionManager = host.ctx.sessionManager;
		this.session?.close();
		// Should the next one fail to start, that must not pass for a fault of the closed one.
		this.session = undefined;
		host.allowTitler(true);
		if (state.link?.version !== version) {
			state.link?.stop();
			state.link = newLink(host);
		}
		this.session = new Session(host, state.link, parent);
		this.session.open();
	}

	/** Gives a subagent that runs inside its parent's host an engine of its own, for as long as it waits. */
	openSubagent(host: Host, parent: Parent): Session {
		this.subagentLink = newLink(host);
		this.session = new Session(host, this.subagentLink, parent);
		this.session.open();
		return this.session;
	}

	async close(quitting = false): Promise<void> {
		const notice = quitting ? this.session?.exitNotice() : undefined;
		// It is printed at exit, after the host has restored the terminal.
		if (notice?.text) process.once("exit", () => writeSync(2, `${notice.text}\n`));
		if (notice?.failed) process.once("exit", failIfSuccessful);
		await this.session?.finishHeadlessWork();
		const link = this.subagentLink;
		this.release();
		await link?.drained(2000);
		link?.stop();
	}

	release(): void {
		if (!this.session) return;
		this.session.close();
		this.session = this.subagentLink = undefined;
		if (shared().owner === this) shared().owner = undefined;
	}

	register(pi: Pi.ExtensionAPI, { name, description, completions }: CommandSpec): void {
		pi.registerCommand?.(name, {
			description,
			getArgumentCompletions: (typed) => {
				const offered = completions?.filter(({ value }) => value.startsWith(typed) && value !== typed) ?? [];
				return offered.length > 0 ? offered.map((item) => ({ ...item, label: item.value })) : null;
			},
			handler: (args, ctx) => this.command(name, args, ctx),
		});
	}

	/** The host must know the flag to accept it. Its value is read from the command line. */
	registerFlagAndKey(pi: Pi.ExtensionAPI): void {
		const state = shared();
		state.flagOwner ??= this.source;
		if (state.flagOwner !== this.source) return;
		const description = "In print mode, wait for a subscription's quota in place of failing (pi-valet)";
		pi.registerFlag?.(waitFlag, { type: "boolean", description });
		pi.registerShortcut?.("alt+s", {
			description: "Find a session (pi-valet)",
			handler: (ctx) => this.command("valet", "find", ctx),
		});
	}

	/** It finds the owner anew each time, since a host may keep the command of a copy that stood down. */
	private async command(name: string, args: string, ctx: Pi.ExtensionContext): Promise<void> {
		await shared()
			.owner?.session?.command(name, args)
			.catch((error) => this.fault(`/${name}`, error, ctx));
	}
}

export function newLink(host: Pick<Host, "kind" | "version" | "agentDir">): Link {
	return new Link({
		host: host.kind,
		hostVersion: host.version,
		pid: process.pid,
		lock: hostLock()?.name,
		agentDir: host.agentDir,
		args: withoutApiKey(process.argv.slice(2)),
		launchDir: process.cwd(),
	});
}

function withoutApiKey(args: string[]): string[] {
	return args.map((arg, i) => (args[i - 1] === "--api-key" ? "" : arg.replace(/^(--api-key=).*/s, "$1")));
}
