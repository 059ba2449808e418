import {
	type Complete,
	entryTypes,
	type Guards,
	type Missing,
	type OtherCommand,
	type Retried,
	type SessionName,
	type SwitchSession,
} from "../protocol.gen.ts";
import { PiQueue } from "../queue/pi-queue.ts";
import { missingForSubagents } from "../subagents/pi-requests.ts";
import { PiLogins } from "../usage/pi-logins.ts";
import { type CallOptions, type Host, lacking } from "./host.ts";
import { AppendedNames } from "./pi-file.ts";
import { agent, tui } from "./pi-packages.ts";
import { type Injected, Postponed } from "./postponed.ts";
import { wrap } from "./wrap.ts";

const triggerType = `${entryTypes.prefix}retry`;
const takeoverCommand = entryTypes.takeover;
/** No event says that a summary has failed. */
const longestSummaryMs = 300_000;

/** What the host tells the session of a retry. */
interface RetryNews {
	output(): void;
	retryDeferred(): void;
}

export class PiHost implements Host {
	readonly kind = "pi";
	readonly version: string = agent.VERSION ?? "";
	/** Older releases save every change of model as the user's default. Newer ones have an option for that. */
	readonly canSwitchModel: boolean;
	readonly needsWholeFile = false;
	/** Set during our own change of model, which Pi reports like the user's. */
	switching = false;
	requestHook?: () => Promise<void>;
	readonly agentDir: string = agent.getAgentDir?.() ?? "";
	readonly pi: Pi.ExtensionAPI;
	readonly ctx: Pi.ExtensionContext;
	readonly logins: PiLogins;
	readonly queue?: PiQueue;
	readonly postponed: Postponed = new Postponed();
	private readonly others: OtherCommand[];
	private readonly appended: AppendedNames;
	private readonly on: Pi.ExtensionAPI["on"];
	private readonly news: RetryNews;
	/** Pi calls a project with nothing to load trusted, which is no consent to what the agent may add later. */
	private readonly hadResources: boolean;
	private echo?: string;
	/** The retry in progress. */
	private run?: { since: number; answered: boolean; output: boolean };
	private summary?: AbortSignal;
	private unwatch?: (() => void)[];

	constructor(pi: Pi.ExtensionAPI, ctx: Pi.ExtensionContext, on: Pi.ExtensionAPI["on"], news: RetryNews) {
		this.pi = pi;
		this.ctx = ctx;
		this.on = on;
		this.news = news;
		this.canSwitchModel = String(agent.AgentSession?.prototype.setModel).includes("persist") && "setModel" in pi;
		this.logins = new PiLogins(ctx);
		if (ctx.hasUI) this.queue = new PiQueue(ctx, () => this.retry());
		this.appended = new AppendedNames(ctx.sessionManager.getSessionFile?.());
		this.hadResources = agent.hasTrustRequiringProjectResources?.(ctx.cwd);
		this.others = (pi.getCommands?.() ?? [])
			.filter(({ source }) => source === "extension")
			.map(({ name, sourceInfo }) => ({ name, path: sourceInfo?.path ?? "" }));
	}

	missing(): Missing[] {
		const { pi, ctx } = this;
		return [
			...lacking("readSession", agent, "getAgentDir"),
			...lacking("askModel", ctx, "modelRegistry.getAvailable", "modelRegistry.streamSimple|modelRegistry.getProvider"),
			...lacking("readAllLogins", ctx, "modelRegistry.getAvailable"),
			...lacking("retryTurns", pi, "sendMessage"),
			// Without these two, a retry that the user broke off with Escape would be run all the same.
			...lacking("retryTurns", ctx, "ui.onTerminalInput"),
			...lacking("retryTurns", tui, "matchesKey"),
			...lacking("readPermissions", ctx, "isProjectTrusted"),
			...lacking("readPermissions", agent, "hasTrustRequiringProjectResources"),
			...lacking("seeSaving", ctx, "sessionManager.appendMessage"),
			...lacking("reloadSession", pi, "sendUserMessage"),
			...lacking("showStatus", pi, "registerCommand"),
			...lacking("seeExtensions", pi, "getCommands"),
			...missingForSubagents(pi, ctx),
			...(this.queue?.missing() ?? []),
		];
	}

	models(): Pi.Model[] {
		return this.ctx.modelRegistry.getAvailable?.() ?? [];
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

	async complete(model: Pi.Model, request: Complete, { signal, headers }: CallOptions): Promise<Pi.AssistantMessage> {
		const registry = this.ctx.modelRegistry;
		const context = {
			systemPrompt: request.system,
			messages: [
				{ role: "user" as const, content: [{ type: "text" as const, text: request.user }], timestamp: Date.now() },
			],
		};
		const reasoning = request.thinking === "off" ? undefined : (request.thinking as Pi.ThinkingLevel);
		const options = { signal, headers, reasoning, maxTokens: request.maxTokens, cacheRetention: "none" as const };
		if (registry.streamSimple) return registry.streamSimple(model, context, options).result();
		// Older releases leave the credentials to the caller.
		const auth = await registry.getApiKeyAndHeaders(model);
		if (!auth.ok) throw new Error(auth.error);
		const provider = registry.getProvider(model.provider) as unknown as typeof registry;
		const authorised = { ...options, apiKey: auth.apiKey, env: auth.env, headers: { ...auth.headers, ...headers } };
		return provider.streamSimple({ ...model, baseUrl: auth.baseUrl ?? model.baseUrl }, context, authorised).result();
	}

	recordUsage({ provider, model, usage }: Pi.AssistantMessage): void {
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
		// Newer releases put the run off until their agent_settled handlers have returned.
		if (this.ctx.isIdle()) this.news.retryDeferred();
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

	/** These handlers exist only during a retry, because a turn_end handler makes Pi rebuild the context after every turn. */
	private watchRun(): (() => void)[] {
		const firstOutput = this.on("message_update", () => {
			if (!this.run || this.run.output) return;
			this.run.output = true;
			this.news.output();
		});
		// Pi's own retry of a new failure cannot start while an older one is still in the context.
		const omitOldFailures = this.on("turn_end", ({ context, entries, messageEntryId, outcome }) => {
			if (!this.run || outcome !== "error") return undefined;
			const omissions = context.contextEntries
				.filter(({ sourceEntry }) => sourceEntry.id !== messageEntryId)
				.filter(({ messages }) => messages.some((m) => m.role === "assistant" && m.stopReason === "error"))
				.map(({ sourceEntry }) => ({ type: "context_edit" as const, targetId: sourceEntry.id, replacement: null }));
			return { entries: [...entries, ...omissions] };
		});
		return [firstOutput, omitOldFailures];
	}

	/** Pi ends a run whose message it cannot write, and forgets that message. Only the exception tells why. */
	onSaveFailure(listener: (error: unknown) => void): () => void {
		const manager = this.ctx.sessionManager as unknown as { appendMessage?(...args: unknown[]): unknown };
		return wrap(manager, "appendMessage", (call) => {
			try {
				return call();
			} catch (error) {
				listener(error);
				throw error;
			}
		});
	}

	async switchModel(model: Pi.Model, thinking: string): Promise<void> {
		this.switching = true;
		try {
			// A change of model resets the thinking level to the saved default.
			if (await this.pi.setModel(model)) this.pi.setThinkingLevel(thinking as Pi.ThinkingLevel);
		} finally {
			this.switching = false;
		}
	}

	/** A run's first request follows input, and each later one the end of a turn. */
	beforeEachRequest(hook: () => Promise<void>): () => void {
		this.requestHook = hook;
		const remove = this.on(
			"turn_end",
			async ({ outcome }) => void (outcome === "completed" && (await this.requestHook?.())),
		);
		return () => {
			this.requestHook = undefined;
			remove?.();
		};
	}

	async reload(): Promise<void> {
		const path = this.ctx.sessionManager.getSessionFile();
		if (path) await this.switchSession({ path });
	}

	async switchSession({ path }: SwitchSession): Promise<void> {
		await this.asCommand((ctx) => ctx.switchSession(path));
	}

	/** Pi exports no list of its defaults, but makes a model that it does not know as a copy of its provider's default. */
	async defaultAmong(models: Pi.Model[]): Promise<string | undefined> {
		const marked = models.map((model) => ({ ...model, copyOf: model.id }));
		const modelRuntime = { getModels: () => marked, hasConfiguredAuth: () => true } as never;
		const { model } = agent.resolveCliModel({ cliProvider: models[0]?.provider, cliModel: "pi-valet", modelRuntime });
		return (model as (typeof marked)[number] | undefined)?.copyOf;
	}

	/** A listener for keys would also take those that are meant for a dialog on top of ours. */
	addNumberKeys(options: string[]): () => void {
		type List = { options?: string[]; onSelectCallback?(option: string): void; handleInput?(key: string): void };
		const methods = (agent.ExtensionSelectorComponent?.prototype ?? {}) as unknown as List;
		const original = methods.handleInput;
		methods.handleInput = function (this: List, key: string): void {
			const option = this.options === options && options.find((_, i) => tui.matchesKey(key, `${i + 1}` as "1"));
			if (option && this.onSelectCallback) this.onSelectCallback(option);
			else original?.call(this, key);
		};
		return () => {
			methods.handleInput = original;
		};
	}

	async moveTo(entryId: string): Promise<void> {
		await this.asCommand((ctx) => ctx.navigateTree(entryId, { summarize: false }));
	}

	/** Only a command's context may switch sessions or branches, and only a prompt can run a command. */
	private asCommand(act: (ctx: Pi.ExtensionCommandContext) => Promise<unknown>): Promise<unknown> {
		return new Promise((done, failed) => {
			this.pi.registerCommand(takeoverCommand, { handler: (_, ctx) => act(ctx).then(done, failed) });
			this.pi.sendUserMessage(`/${takeoverCommand}`, { expandPromptTemplates: true });
		});
	}
}
