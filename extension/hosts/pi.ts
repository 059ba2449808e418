import type { AssistantMessage, ThinkingLevel } from "@earendil-works/pi-ai";
import {
	type ExtensionAPI,
	type ExtensionCommandContext,
	type ExtensionContext,
	getAgentDir,
	hasTrustRequiringProjectResources,
} from "@earendil-works/pi-coding-agent";
import { matchesKey } from "@earendil-works/pi-tui";
import {
	type Complete,
	commands,
	type Guards,
	type OtherCommand,
	type Retried,
	type SessionName,
	type Settled,
} from "../protocol.gen.ts";
import type { Valet } from "../valet.ts";
import type { CallOptions, Host, HostModel, Logins } from "./host.ts";
import { AppendedNames } from "./pi-file.ts";
import { type Injected, Postponed } from "./postponed.ts";

const triggerType = "pi-valet-retry";
const takeoverCommand = "pi-valet-takeover";
/** No event says that a summary has failed. */
const longestSummaryMs = 300_000;

/** Translates Pi's events. Pi loads a new copy of the extension for each session. */
export function attach(pi: ExtensionAPI, valet: Valet): void {
	let host: PiHost | undefined;
	let refusal: Omit<Settled, "guards"> = { headers: {} };
	let unwatchKeys: (() => void) | undefined;

	pi.on("session_start", ({ reason }, ctx) => {
		if (host) return;
		host = new PiHost(pi, ctx, () => valet.session?.tell("Output", {}));
		// A session that another extension runs on the side replaces nothing.
		if (reason !== "startup" && ctx.hasUI) valet.displaceOwnerLeftBehind(host);
		valet.open(host);
		if (!valet.session) return;
		// Only now, and only by the owner: Pi renames both of two commands that share a name.
		const taken = host.otherCommands().map(({ name }) => name);
		for (const command of commands) if (!taken.includes(command.name)) valet.register(pi, command);
	});
	pi.on("session_shutdown", ({ reason }) => {
		// A reload does not read the file again.
		if (reason === "reload") host?.adoptOutsideName();
		return valet.close();
	});
	pi.on("session_before_tree", ({ signal }) => host?.summarising(signal));
	pi.on("session_before_compact", ({ signal }) => {
		unwatchKeys?.();
		host?.summarising(signal);
	});
	pi.on("session_tree", () => {
		host?.summarising(undefined);
		valet.session?.navigated();
	});
	pi.on("session_compact", () => {
		host?.summarising(undefined);
		valet.session?.tell("Compacted", {});
	});
	pi.on("model_select", () => valet.session?.tell("ModelChanged", valet.session.using()));
	pi.on("session_info_changed", ({ name = "" }) => {
		if (!host?.isEcho(name)) valet.session?.tell("Renamed", { name, hostAuto: false });
	});
	pi.on("input", async ({ text, source, streamingBehavior }) => {
		if (await valet.session?.holds(text)) return { action: "handled" };
		host?.postponed.deliver(pi);
		const aside = source === "extension" || streamingBehavior !== undefined;
		valet.session?.tell("Input", { slash: text.startsWith("/") ? text : undefined, aside });
		return { action: "continue" };
	});
	pi.on("agent_start", () => {
		refusal = { headers: {} };
		unwatchKeys?.();
		host?.summarising(undefined);
		valet.session?.tell("Started", {});
	});
	pi.on("message_end", ({ message }) => {
		host?.voidTrigger(message);
		valet.session?.messageEnded();
	});
	// Escape during Pi's own backoff settles the run as if its retries were used up.
	pi.on("agent_end", (_, ctx) => {
		unwatchKeys = ctx.ui.onTerminalInput((key) => {
			if (matchesKey(key, "escape")) refusal.stopped = true;
			return undefined;
		});
	});
	pi.on("ui_prompt_start", () => unwatchKeys?.());
	pi.on("agent_settled", ({ aborted }, ctx) => {
		unwatchKeys?.();
		host?.retryEnded();
		// In a terminal, quitting and switching abort the run too.
		return valet.session?.settled({ ...refusal, stopped: (aborted && ctx.mode === "rpc") || refusal.stopped });
	});
	pi.on("after_provider_response", ({ status, headers }) => {
		refusal = { headers: status === 429 ? limitHeaders(headers) : {} };
	});
	// Over WebSocket, Codex states its reset only here.
	pi.on("provider_stream_event", ({ data }) => {
		const event = data as { type?: string; headers?: Record<string, string>; error?: { resets_at?: number } } | null;
		if (event?.type !== "error") return;
		refusal = { headers: limitHeaders(event.headers ?? {}), resetsAt: Number(event.error?.resets_at) || undefined };
	});
}

function limitHeaders(headers: Record<string, string>): Record<string, string> {
	const all = Object.entries(headers).map(([name, value]) => [name.toLowerCase(), String(value)] as const);
	return Object.fromEntries(all.filter(([name]) => /retry-after|ratelimit|^x-codex-(primary|secondary)/.test(name)));
}

class PiHost implements Host {
	readonly kind = "pi";
	readonly canRetry = true;
	readonly agentDir: string = getAgentDir();
	readonly pi: ExtensionAPI;
	readonly ctx: ExtensionContext;
	readonly postponed: Postponed = new Postponed();
	private readonly others: OtherCommand[];
	private readonly appended: AppendedNames;
	private readonly onOutput: () => void;
	/** Pi calls a project with nothing to load trusted, which is no consent to what the agent may add later. */
	private readonly hadResources: boolean;
	private echo?: string;
	/** The retry in progress. */
	private run?: { since: number; answered: boolean; output: boolean };
	private summary?: AbortSignal;
	private unwatch?: (() => void)[];

	constructor(pi: ExtensionAPI, ctx: ExtensionContext, onOutput: () => void) {
		this.pi = pi;
		this.ctx = ctx;
		this.onOutput = onOutput;
		this.appended = new AppendedNames(ctx.sessionManager.getSessionFile());
		this.hadResources = hasTrustRequiringProjectResources(ctx.cwd);
		this.others = pi
			.getCommands()
			.filter(({ source }) => source === "extension")
			.map(({ name, sourceInfo }) => ({ name, path: sourceInfo.path }));
	}

	name(): SessionName {
		return { name: this.pi.getSessionName() ?? "", hostAuto: false };
	}

	setName(name: string): void {
		this.echo = name;
		this.pi.setSessionName(name);
	}

	adoptOutsideName(): void {
		const entry = this.appended.last();
		if (!entry || this.ctx.sessionManager.getEntry(entry.id)) return;
		this.pi.setSessionName(entry.name ?? "");
	}

	/** Pi reports our own renaming like anyone's. */
	isEcho(name: string): boolean {
		if (name !== this.echo) return false;
		this.echo = undefined;
		return true;
	}

	/** Pi has no titler. */
	allowTitler(): void {}

	guards(): Guards {
		const trusted = this.ctx.isProjectTrusted();
		return { tools: this.pi.getActiveTools(), trusted: trusted && !this.hadResources ? undefined : trusted };
	}

	otherCommands(): OtherCommand[] {
		return this.others;
	}

	async logins(model: HostModel): Promise<Logins> {
		const registry = this.ctx.modelRegistry;
		const auth = await registry.getApiKeyAndHeaders(model);
		if (!auth.ok) throw new Error("no token");
		// isUsingOAuth misses a Claude login that is given in ANTHROPIC_OAUTH_TOKEN.
		const subscription = registry.isUsingOAuth(model) || Boolean(auth.apiKey?.startsWith("sk-ant-oat"));
		return { subscription, tokens: auth.apiKey ? [auth.apiKey] : [], baseUrl: auth.baseUrl ?? model.baseUrl };
	}

	async complete(model: HostModel, request: Complete, { signal, headers }: CallOptions): Promise<AssistantMessage> {
		const registry = this.ctx.modelRegistry;
		const context = {
			systemPrompt: request.system,
			messages: [
				{ role: "user" as const, content: [{ type: "text" as const, text: request.user }], timestamp: Date.now() },
			],
		};
		const reasoning = request.thinking === "off" ? undefined : (request.thinking as ThinkingLevel);
		const options = { signal, headers, reasoning, maxTokens: request.maxTokens, cacheRetention: "none" as const };
		if (registry.streamSimple) return registry.streamSimple(model, context, options).result();
		// Older releases leave the credentials to the caller.
		const auth = await registry.getApiKeyAndHeaders(model);
		if (!auth.ok) throw new Error(auth.error);
		const provider = registry.getProvider(model.provider) as unknown as typeof registry;
		const authorised = { ...options, apiKey: auth.apiKey, env: auth.env, headers: { ...auth.headers, ...headers } };
		return provider.streamSimple({ ...model, baseUrl: auth.baseUrl ?? model.baseUrl }, context, authorised).result();
	}

	recordUsage({ provider, model, usage }: AssistantMessage): void {
		this.pi.appendUsage?.({ kind: "session-name", provider, model, usage });
	}

	/** Older releases call themselves idle while they compact, or summarise a branch. A run then would corrupt the session. */
	summarising(until: AbortSignal | undefined): void {
		this.summary =
			until && this.ctx.isIdle() ? AbortSignal.any([until, AbortSignal.timeout(longestSummaryMs)]) : undefined;
	}

	/** Pi has no retry call. An empty message starts a run, and voidTrigger keeps it out of the session. */
	async retry(): Promise<Retried["result"]> {
		if (this.summary?.aborted === false) return "busy";
		this.run = { since: Date.now(), answered: false, output: false };
		this.unwatch ??= this.watchRun();
		this.pi.sendMessage({ customType: triggerType, content: [], display: false }, { triggerTurn: true });
		return "accepted";
	}

	/**
	 * Pi neither stores nor sends a message whose role it does not know. This voids the trigger, and what other
	 * extensions add because of it. Their messages that were queued earlier are delivered as usual.
	 */
	voidTrigger(message: { role: string; timestamp: number }): void {
		const { run } = this;
		if (!run || run.answered) return;
		if (message.role === "custom" && message.timestamp >= run.since) {
			const injected = message as unknown as Injected;
			if (injected.customType !== triggerType) this.postponed.add(injected, this.ctx.sessionManager);
			message.role = triggerType;
		}
		run.answered = message.role === "assistant" || message.role === "user";
	}

	retryEnded(): void {
		this.run = undefined;
		// Older releases cannot remove a handler; theirs stay, and do nothing between retries.
		if (!this.unwatch?.every(Boolean)) return;
		for (const remove of this.unwatch) remove();
		this.unwatch = undefined;
	}

	/** Only for the length of a retry: with a turn_end handler, Pi rebuilds the whole context after every turn. */
	private watchRun(): (() => void)[] {
		const firstOutput = this.pi.on("message_update", () => {
			if (!this.run || this.run.output) return;
			this.run.output = true;
			this.onOutput();
		});
		// Pi's own retry of a new failure cannot start while an older one is still in the context.
		const omitOldFailures = this.pi.on("turn_end", ({ context, entries, messageEntryId, outcome }) => {
			if (!this.run || outcome !== "error") return undefined;
			const omissions = context.contextEntries
				.filter(({ sourceEntry }) => sourceEntry.id !== messageEntryId)
				.filter(({ messages }) => messages.some((m) => m.role === "assistant" && m.stopReason === "error"))
				.map(({ sourceEntry }) => ({ type: "context_edit" as const, targetId: sourceEntry.id, replacement: null }));
			return { entries: [...entries, ...omissions] };
		});
		return [firstOutput, omitOldFailures];
	}

	async reload(): Promise<void> {
		const file = this.ctx.sessionManager.getSessionFile();
		if (file) await this.asCommand((ctx) => ctx.switchSession(file));
	}

	async moveTo(entryId: string): Promise<void> {
		await this.asCommand((ctx) => ctx.navigateTree(entryId, { summarize: false }));
	}

	/** Only a command's context may switch sessions or branches, and only a prompt can run a command. */
	private asCommand(act: (ctx: ExtensionCommandContext) => Promise<unknown>): Promise<unknown> {
		return new Promise((done, failed) => {
			this.pi.registerCommand(takeoverCommand, { handler: (_, ctx) => act(ctx).then(done, failed) });
			this.pi.sendUserMessage(`/${takeoverCommand}`, { expandPromptTemplates: true });
		});
	}
}
