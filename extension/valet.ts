import type { ExtensionAPI } from "@earendil-works/pi-coding-agent";
import type { Host } from "./hosts/host.ts";
import { Link } from "./link.ts";
import { type CommandSpec, version } from "./protocol.gen.ts";
import { Session } from "./session.ts";
import { invitation } from "./transport.ts";

/** What every copy of the extension in a process shares. Other versions read it too: only add to it. */
export interface Shared {
	owner?: Valet;
	link?: Link;
	/** The last failure that the user was told of. */
	warned?: string;
}

const globals = globalThis as unknown as Record<symbol, Shared | undefined>;
const key = Symbol.for("pi-valet");

function shared(): Shared {
	globals[key] ??= {};
	return globals[key];
}

/** One loaded copy of the extension. The first to see a session start owns the process's engine; the others stand down. */
export class Valet {
	/** Set only in the owner. */
	session?: Session;
	/** Tells the owner's session from a later one without asking the host, which throws once a session is gone. */
	private sessionManager?: object;

	/** When two switches overlap, Pi starts two sessions and shuts neither down. The earlier one's copy must give way. */
	displaceOwnerLeftBehind(host: Host): void {
		const { owner } = shared();
		if (owner?.sessionManager !== host.ctx.sessionManager) owner?.release();
	}

	/** Takes the host's session, unless another copy has. */
	open(host: Host): void {
		const state = shared();
		if ((state.owner ?? this) !== this || (invitation()?.version ?? version) !== version) return;
		state.owner = this;
		this.sessionManager = host.ctx.sessionManager;
		this.session?.close();
		if (state.link?.version !== version) {
			state.link?.stop();
			state.link = new Link({
				host: host.kind,
				pid: process.pid,
				agentDir: host.agentDir,
				startedAt: new Date(performance.timeOrigin).toISOString(),
				args: withoutApiKey(process.argv.slice(2)),
				launchDir: process.cwd(),
			});
		}
		this.session = new Session(host, state.link, state);
		this.session.open();
	}

	async close(): Promise<void> {
		await this.session?.finishHeadlessWork();
		this.release();
	}

	private release(): void {
		if (!this.session) return;
		this.session.close();
		this.session = undefined;
		shared().owner = undefined;
	}

	/** The handler finds the owner when it runs, since a host may keep the command of a copy that stood down. */
	register(pi: ExtensionAPI, { name, description, completions }: CommandSpec): void {
		pi.registerCommand(name, {
			description,
			getArgumentCompletions: (typed) => {
				const offered = completions?.filter(({ value }) => value.startsWith(typed) && value !== typed) ?? [];
				return offered.length > 0 ? offered.map((item) => ({ ...item, label: item.value })) : null;
			},
			handler: async (args) => shared().owner?.session?.command(name, args),
		});
	}
}

function withoutApiKey(args: string[]): string[] {
	return args.map((arg, i) => (args[i - 1] === "--api-key" ? "" : arg.replace(/^(--api-key=).*/s, "$1")));
}
